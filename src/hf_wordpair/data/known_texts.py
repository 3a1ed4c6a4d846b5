"""Know a text again, also when it is spaced anew or cut up in another way, without keeping it."""

import hashlib
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any
from unicodedata import normalize

from .passages import sentence_edges

_RAW, _HELD_DOCUMENT = "~", "#"


def text_key(record: Mapping[str, Any]) -> str:
    """Return what two copies of a text share, however they are spaced, capitalised or composed."""
    return "".join(normalize("NFKC", record["text"]).casefold().split())


def digest(key: str) -> str:
    return hashlib.blake2b(key.encode(errors="surrogatepass"), digest_size=8).hexdigest()


class KnownTexts:
    """Holds a digest of each text and of each sentence. A text is `in` it if half of it lies in known sentences."""

    def __init__(self, records: Iterable[Mapping[str, Any]] = (), digests: Iterable[str] = ()) -> None:
        self.digests = set(digests)
        for record in records:
            self.digests.update(map(digest, filter(None, {text_key(record), *_sentence_keys(record["text"])})))

    def as_raw(self) -> KnownTexts:
        """Return these texts, marked as known without labels."""
        return KnownTexts(digests=self.digests | {_RAW + each for each in self.digests})

    def labelled(self) -> KnownTexts:
        return KnownTexts(digests=(each for each in self.digests if _RAW + each not in self.digests))

    def with_held_documents(
        self, held_out: Iterable[Mapping[str, Any]], trained: Iterable[Mapping[str, Any]]
    ) -> KnownTexts:
        """Also note the documents that are held out whole."""
        held, others = ({_document_mark(record) for record in side} for side in (held_out, trained))
        return KnownTexts(digests=self.digests | held - others - {""})

    def holds_document_of(self, record: Mapping[str, Any]) -> bool:
        return _document_mark(record) in self.digests

    def __contains__(self, record: Any) -> bool:
        if not self.digests:
            return False
        if digest(text_key(record)) in self.digests:
            return True
        keys = _sentence_keys(record["text"])
        return 2 * sum(len(key) for key in keys if digest(key) in self.digests) >= max(sum(map(len, keys)), 1)

    def touches(self, record: Mapping[str, Any]) -> bool:
        """Tell whether any of its sentences is known."""
        return any(digest(key) in self.digests for key in (text_key(record), *_sentence_keys(record["text"])))

    def __or__(self, other: KnownTexts) -> KnownTexts:
        """What the second knows with labels is no longer raw."""
        return KnownTexts(digests=self.digests - {_RAW + each for each in other.digests} | other.digests)


def _document_mark(record: Mapping[str, Any]) -> str:
    return "" if record.get("document") is None else _HELD_DOCUMENT + digest(str(record["document"]))


def _sentence_keys(text: str) -> list[str]:
    """Of letters and digits alone, since a list's marks or a quotation's may go with either neighbour."""
    keys = (text_key({"text": text[start:end]}) for start, end in pairwise(sentence_edges(text)))
    return ["." + kept for key in keys if (kept := "".join(filter(str.isalnum, key)))]
