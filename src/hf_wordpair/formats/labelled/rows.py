"""Rows of JSON, of a table or of a dataset: which format each is in, and what to say when none fits."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.report import Report

from .draft import Draft, Fields, as_objects, first_item, other_keys
from .offsets import mend_inclusive_ends
from .registry import ROW_FORMATS, TEXT_FORMATS, UnknownFormatError
from .spacy_docs import as_document

PlacedRow = tuple[str, Any]


def unwrapped(rows: Iterable[PlacedRow]) -> Iterator[PlacedRow]:
    """Yield one object for each text: spaCy's pairs become objects, and an object around all rows gives them up."""
    waiting: PlacedRow | None = None
    for where, row in rows:
        if waiting and isinstance(row, dict):  # a pair on a line of its own is read as two items
            (where, text), waiting = waiting, None
            row = [text, row]
        if waiting:
            yield waiting
        waiting = (where, row) if isinstance(row, str) else None
        if _is_pair(row):
            yield where, as_document(*row)
        elif key := _key_of_annotations(row):
            yield where, other_keys(row, key) | as_document(row["text"], row[key])
        elif inner := _wrapped_rows(row):
            yield from unwrapped((f"{where}, item {n}", each) for n, each in enumerate(inner, 1) if each is not None)
        elif waiting is None:
            yield where, row
    if waiting:
        yield waiting


def _is_pair(row: Any) -> bool:
    return isinstance(row, list | tuple) and len(row) == 2 and isinstance(row[0], str) and isinstance(row[1], dict)


def _key_of_annotations(row: Any) -> str | None:
    """A table of spaCy's pairs has them in two columns."""
    if not isinstance(row, dict) or len(row) > 3 or "text" not in row or "entities" in row:
        return None
    pairs = ((key, value.get("entities")) for key, value in row.items() if isinstance(value, dict))
    return next((key for key, spans in pairs if spans == [] or isinstance(first_item(spans), list | tuple)), None)


def _wrapped_rows(row: Any) -> list[Any] | None:
    if not isinstance(row, dict) or "text" in row or recognise_row(row):
        return None
    lists = [value for value in row.values() if isinstance(value, list)]
    lists = [value for value in lists if any(_is_pair(each) or recognise_row(each) for each in value[:100])]
    return lists[0] if len(lists) == 1 else None


def recognise_row(row: object, likely: str | None = None) -> str | None:
    if isinstance(row, dict):
        # A record in which nothing was found may carry its input's own labels among its other keys.
        is_empty_record = "text" in row and row.get("entities") == []
        for name in ("doccano",) if is_empty_record else (likely, *ROW_FORMATS):
            if name and ROW_FORMATS[name].recognises(row):
                return name
    return None


def parse_rows(rows: Sequence[PlacedRow], format: str | None, report: Report) -> list[Draft]:
    """Parse rows, each with its place. One that shows no format of its own is in that of the first that does."""
    if format in TEXT_FORMATS:
        raise ValueError(f"{format} is a format of text files, not of rows; choose one of {', '.join(ROW_FORMATS)}")
    names: list[str | None] = []
    for _, row in rows:
        names.append(format or recognise_row(row, likely=names[-1] if names else None))
    usual = next(filter(None, names), None)
    if usual is None:
        _refuse_unknown(rows)
    drafts = []
    for (where, row), name in zip(rows, names, strict=True):
        name = name or usual or "records"
        if not isinstance(row, dict):
            raise ValueError(f"{where}: expected an object in the {name} format, not {excerpt(row)}")
        if isinstance(row.get("id"), int | str):
            where += f", task {row['id']}" if name == "label_studio" else f" (id {excerpt(row['id'])})"
        try:
            for draft in ROW_FORMATS[name].parse(row, where, report):
                # A list or an object where an id belongs must fail here, where the row is known.
                hash((*(span.key for span in draft.spans), *((link.head, link.tail) for link in draft.links)))
                if not format and name in ("records", "spans"):
                    _refuse_token_offsets(row, draft)
                drafts.append(draft)
        except KeyError as error:
            raise ValueError(f"{where}: the key {error} is missing, and the {name} format needs it") from None
        except (TypeError, AttributeError, IndexError) as error:
            raise ValueError(f"{where}: a value has the wrong shape for the {name} format ({error})") from None
        except ValueError as error:
            raise ValueError(f"{where} (read as {name}): {error}") from None
    if usual == "spans":
        mend_inclusive_ends(drafts, report)
    return drafts


def _refuse_token_offsets(row: Fields, draft: Draft) -> None:
    pieces = [span.pieces[0] for span in draft.spans if span.quote is None]
    tokens = row.get("tokens") or row.get("words")
    if not pieces or not isinstance(tokens, list) or max(end for _, end in pieces) > len(tokens):
        return
    around_edges = [draft.text[edge - 1 : edge + 1] for piece in pieces for edge in piece]
    if any(len(pair) == 2 and pair.isascii() and pair.isalpha() for pair in around_edges):
        raise ValueError("the offsets seem to count tokens; say which with --format token_spans or --format spans")


def _refuse_unknown(rows: Sequence[PlacedRow]) -> None:
    """Let through only texts that have nothing like labels beside them, which are records that nobody has labelled."""
    for where, row in rows:
        if not isinstance(row, dict):
            raise UnknownFormatError(where, f"it holds {excerpt(row)} where an object belongs")
        has_labels = row.get("entities") != [] and (row.get("entities") or any(map(_is_structured, row.values())))
        if "text" in row and not has_labels:
            continue
        if {"start", "end"} <= row.keys() and row.keys() & {"entity_group", "entity"} and "text" not in row:
            remedy = 'save each text with its answers, as {"text": text, "entities": pipeline(text)}'
            raise UnknownFormatError(where, "it holds a pipeline's answers without their text", remedy)
        inner = {key: item for key, value in row.items() if (item := first_item(as_objects(value))) is not None}
        seen = f"its keys are {excerpt(list(row), 120)}"
        for key, item in [pair for pair in inner.items() if isinstance(pair[1], dict | list) or pair[0] == "entities"][
            :2
        ]:
            seen += f", and {excerpt(key)} starts with {excerpt(item, 100)}"
        error = UnknownFormatError(where, seen, _nearest(row, inner))
        # A folder passes over other files, but these are surely meant as labels.
        raise ValueError(str(error)) if "text" in row and row.get("entities") else error


def _is_structured(value: object) -> bool:
    inner = value.values() if isinstance(value, dict) else [first_item(value)]
    return any(isinstance(each, dict | list) and each for each in inner)


def _nearest(row: Fields, inner: Fields) -> str:
    seen = set(row).union(*(item for item in inner.values() if isinstance(item, dict)))
    name = max(ROW_FORMATS, key=lambda name: len(seen.intersection(ROW_FORMATS[name].KEYS)))
    needed = ROW_FORMATS[name].KEYS
    if seen.isdisjoint(needed):
        return ""
    missing = [key for key in needed if key not in seen]
    lack = f"it lacks {', '.join(missing)}" if missing else "its values have another shape"
    return f"the nearest is {name}, which has the keys {', '.join(needed)}: {lack}"
