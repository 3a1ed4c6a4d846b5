"""A spaCy component: `nlp.add_pipe("hf_wordpair", config={"checkpoint": ...})`."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import minibatch

import hf_wordpair
from hf_wordpair.modeling.records import Record


class SpanRelation(NamedTuple):
    head: Span
    label: str
    tail: Span
    score: float


class WordPairComponent:
    """Puts a checkpoint's entities in `doc.spans[name]` and its relations in `doc._.wordpair_relations`.

    The span group's `attrs` hold the record's `entities`, one for each span and with exact offsets, and its
    `wordpair_relations`. They are plain data, so they survive `DocBin` and `n_process`.
    """

    def __init__(self, name: str, checkpoint: str, options: dict[str, Any]) -> None:
        self.name = name
        self.checkpoint = checkpoint
        self.options = options

    @cached_property
    def extract(self) -> Callable[..., Any]:
        return hf_wordpair.load(self.checkpoint)

    def __call__(self, doc: Doc) -> Doc:
        return self._annotate(doc, self.extract(doc.text, **self.options))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            records = self.extract([doc.text for doc in batch], **self.options)
            for doc, record in zip(batch, records, strict=True):
                yield self._annotate(doc, record)

    def _annotate(self, doc: Doc, record: Record) -> Doc:
        spans = []
        for entity in record["entities"]:
            span = doc.char_span(entity["start"], entity["end"], entity["label"], alignment_mode="expand")
            assert span is not None  # a span inside the text can always be widened
            if (span.start_char, span.end_char) != (entity["start"], entity["end"]):
                warnings.warn(
                    "An entity starts or ends inside a spaCy token, so its span was widened to whole tokens. "
                    f"The exact offsets are in doc.spans[{self.name!r}].attrs['entities'].",
                    stacklevel=1,
                )
            spans.append(span)
        attrs = {"entities": record["entities"], "wordpair_relations": record["relations"]}
        doc.spans[self.name] = SpanGroup(doc, name=self.name, spans=spans, attrs=attrs)
        return doc


@Language.factory(
    "hf_wordpair",
    default_config={"threshold": None, "labels": None, "flat": None},
    assigns=["doc.spans", "doc._.wordpair_relations"],
)
def make_component(
    nlp: Language, name: str, checkpoint: str, threshold: float | None, labels: list[str] | None, flat: bool | None
) -> WordPairComponent:
    options = {"threshold": threshold, "labels": labels, "flat": flat}
    return WordPairComponent(name, checkpoint, {key: value for key, value in options.items() if value is not None})


def _relations(doc: Doc) -> list[SpanRelation]:
    return [
        SpanRelation(group[relation["head"]], relation["label"], group[relation["tail"]], relation["score"])
        for group in doc.spans.values()
        for relation in group.attrs.get("wordpair_relations", ())
    ]


Doc.set_extension("wordpair_relations", getter=_relations, force=True)
