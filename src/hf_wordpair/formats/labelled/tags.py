"""`tokens` with one tag each in `ner_tags`, as token classification datasets have them."""

from collections.abc import Iterator

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.report import UNLABELLED, Report

from .draft import Draft, Fields, Tokens, first_item, other_keys
from .tagging import parse_tag, tagged_spans

KEYS = ("tokens", "ner_tags")

_WORD_KEYS = ("tokens", "words", "token", "sentence", "text", "Word", "Sentence")
_TAG_KEYS = ("ner_tags", "tags", "labels", "ner", "label", "ner_labels", "ner_tag", "tag", "Tag", "Tags")


def recognises(row: Fields) -> bool:
    if "entities" in row:
        return False
    if "tokens" in row and ("ner_tags" in row or ("text" not in row and _tag_key(row) in ("tags", "labels"))):
        return True
    words, tags = _items(row.get(_word_key(row))), _items(row.get(_tag_key(row) or ""))
    if not words or len(words) != len(tags) or not isinstance(words[0], str):
        return False
    # A list of topics beside a short text can have its length by chance.
    return all(isinstance(tag, str) and parse_tag(tag).mark for tag in tags) or "O" in tags


def _word_key(row: Fields) -> str:
    present = [key for key in _WORD_KEYS if key in row]
    return next((key for key in present if isinstance(row[key], list)), present[0] if present else "tokens")


def _tag_key(row: Fields) -> str | None:
    return next((key for key in _TAG_KEYS if row.get(key) is not None), None)


def _items(value: object) -> list:
    """A table's cell holds a sentence's words, or its tags, with spaces between them."""
    return value.split() if isinstance(value, str) and " " in value else value if isinstance(value, list) else []


def parse(row: Fields, where: str, report: Report) -> Iterator[Draft]:
    word_key, key = _word_key(row), _tag_key(row)
    words, tags = row[word_key], row.get(key or "")
    if isinstance(tags, str) and tags.startswith("["):
        raise ValueError(f"the list of tags {excerpt(tags)} is cut short or damaged; export the data as JSON Lines")
    if isinstance(words, str) and tags is not None:
        words = words.split()
    tags = tags.split() if isinstance(tags, str) else tags
    tokens = Tokens(words, where, report)
    if key is None or first_item(tags) == -1:  # a benchmark hides its test labels as -1
        report.note(UNLABELLED, where)
        return
    if not isinstance(tags, list) or len(tags) != len(tokens):
        raise ValueError(f"`{key}` must be a list with one tag for each of the {len(tokens)} tokens")
    yield Draft(where, tokens.text, tagged_spans(tokens, tags), extra=other_keys(row, word_key, key))
