"""JSON formats that differ only in the names of their keys and in what their offsets count.

A field names the keys that may hold it, with `|` between them. A dot steps into an object or a list.
"""

from typing import NamedTuple


class SpanKeys(NamedTuple):
    start: str
    end: str
    label: str
    quote: str = ""


class LinkKeys(NamedTuple):
    """Each end is a span of its own, or a field that holds an entity's `id`, its index or its words."""

    head: SpanKeys | str
    tail: SpanKeys | str
    label: str


class Shape(NamedTuple):
    """Offsets count tokens where the text is a list, and otherwise characters. A span's stored text outranks them."""

    text: str
    entities: str = ""  # none, where a row is one pair of entities
    span: SpanKeys = SpanKeys("", "", "")
    links: tuple[LinkKeys, ...] = (LinkKeys("head", "tail", "type|label"),)
    relations: str = "relations"
    is_split: bool | None = False  # None: the text may be either
    takes_any_keys: bool = False  # so the row must show its format by its values, and its entities may have ids
    is_inclusive: bool = False
    is_tagged: bool = False  # a span may be one token of an entity, labelled B-ORG or I-ORG
    renamed: dict[str, str] = {}  # noqa: RUF012 (never changed)
    unused: tuple[str, ...] = ()  # keys that only repeat the text or the labels


def _mention(keys: str, start: str, end: str, label: str, quote: str) -> SpanKeys:
    fields = (start, end, label, quote)
    return SpanKeys(
        *("|".join(f"{key}.{name}" for key in keys.split("|") for name in each.split("|")) for each in fields)
    )


_START = "start|begin|start_offset|start_position|start_char|char_start|start_idx|start_index|start_pos|startOffset"
_END = "end|stop|end_offset|end_position|end_char|char_end|end_idx|end_index|end_pos|endOffset"
_PAIRS_OF_OFFSETS = ("span", "offsets", "offset", "position", "pos", "char_span")
_ANY_SPAN = SpanKeys(
    "|".join([_START, *(f"{key}.0" for key in _PAIRS_OF_OFFSETS), "0"]),
    "|".join([_END, *(f"{key}.1" for key in _PAIRS_OF_OFFSETS), "1"]),
    "label|type|entity_type|entity_group|tag|category|class|entity|2",
    "text|name|mention|value|entity_value|word|entity|3",
)
_ANY_TEXT = "text|full_text|source_text|content|sentence|input|sequence|context|body"
_ANY_ENTITIES = (
    "entities|ents|spans|mentions|entity_list|entity_mentions|privacy_mask|annotations|labels|label|ner|results"
)
_ANY_RELATIONS = "relations|relation_list|relation_mentions|spo_list|triple_list|triples|rels"
_ANY_RELATION = "relation|relation_text|label|type|predicate|relation_type"
_HEADS, _TAILS = "h|head|subject_entity|subject|e1", "t|tail|object_entity|object|e2"
_BETWEEN_MENTIONS = LinkKeys(_mention(_HEADS, *_ANY_SPAN), _mention(_TAILS, *_ANY_SPAN), _ANY_RELATION)
_ANY_LINKS = (
    _BETWEEN_MENTIONS,
    LinkKeys(
        SpanKeys("subj_char_span.0", "subj_char_span.1", ""),
        SpanKeys("obj_char_span.0", "obj_char_span.1", ""),
        "predicate",
    ),
    LinkKeys("arguments.0.entity_id", "arguments.1.entity_id", _ANY_RELATION),
    LinkKeys(
        "head|from_id|from|source|arg1|subject|0", "tail|to_id|to|target|arg2|object|child|1", f"{_ANY_RELATION}|2"
    ),
)
_GLINER = Shape(
    "tokenized_text",
    "ner",
    SpanKeys("0", "1", "2", "3"),
    (_BETWEEN_MENTIONS, LinkKeys("0", "1", "2")),
    is_split=True,
    is_inclusive=True,
)

SHAPES = {
    "spert": Shape(
        "tokens",
        "entities",
        SpanKeys("start", "end", "type|label"),
        is_split=True,
        renamed={"orig_id": "id"},
    ),
    "gliner": _GLINER,
    "glirel": _GLINER,
    "tacred": Shape(
        "token|tokens",
        links=(
            LinkKeys(
                SpanKeys("subj_start", "subj_end", "subj_type"),
                SpanKeys("obj_start", "obj_end", "obj_type"),
                "relation",
            ),
        ),
        is_split=True,
        is_inclusive=True,
        renamed={"docid": "document"},
        unused=("stanford_pos", "stanford_ner", "stanford_head", "stanford_deprel"),
    ),
    "opennre": Shape("token|tokens|text|sentence", links=(_BETWEEN_MENTIONS,), is_split=None),
    "presidio": Shape(
        "full_text",
        "spans",
        SpanKeys("start_position", "end_position", "entity_type", "entity_value"),
        unused=("tokens", "tags"),
    ),
    # The pipeline's `word` is the tokenizer's spelling, and so no check on the offsets.
    "transformers": Shape(
        "text|inputs|input|sentence|sequence",
        "entities|ner|predictions|outputs|output|results|result",
        SpanKeys("start", "end", "entity_group|entity"),
        is_tagged=True,
    ),
}
# For what no tool's own format has claimed.
_ANY = Shape(_ANY_TEXT, _ANY_ENTITIES, _ANY_SPAN, _ANY_LINKS, _ANY_RELATIONS, takes_any_keys=True)
ANY_SHAPES = {"token_spans": _ANY._replace(text="tokens|token|words|sentence|text", is_split=True), "spans": _ANY}
