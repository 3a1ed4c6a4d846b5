"""Read patterns from a table, a list, spaCy's EntityRuler JSON Lines, or labelled data."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from hf_wordpair.formats import Report, read_records
from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.documents.inputs import Inputs
from hf_wordpair.formats.documents.rows import BadRow, InputOptions, Row
from hf_wordpair.formats.folders import sibling
from hf_wordpair.formats.reading import NothingLabelledError
from hf_wordpair.modeling.records import Record

from .patterns import Found, Patterns

# A table's `text` column gets the last of these names, since the label's column is read as the text.
_NAME_COLUMNS = ("name", "pattern", "term", "input_text")
_FORMS = (
    "Patterns are a table with the columns `label` and `name` or `regex`, spaCy's EntityRuler JSON Lines, "
    "a list LABEL.txt with a name on each line, or labelled data"
)


def read_patterns(sources: Sequence[str], ignore_case: bool, encoding: str, report: Report) -> Patterns:
    patterns, ruler = Patterns(ignore_case), _TokenPatterns()
    options = InputOptions(text_column="label", encoding=encoding, report=report)
    for source in sources:
        path = Path(source)
        if path.suffix.lower() == ".txt" and path.is_file() and not sibling(path, ".ann"):
            lines = Inputs([source], replace(options, format="text", lines=True))
            rows: Iterator[Row | BadRow] = (_listed(row, path.stem) for row in lines)
        else:
            rows = iter(Inputs([source], replace(options, report=Report())) if path.is_file() else ())
        first = next(rows, None)
        if isinstance(first, Row) and _cells(first).keys() & {*_NAME_COLUMNS, "regex"} and not _is_labelled_text(first):
            report.add_inputs(path)
            for row in chain([first], rows):
                _add_row(row, patterns, ruler, report)
            continue
        try:
            records = read_records(source, encoding=encoding, purpose="training", report=report)
        except (NothingLabelledError, ValueError) as error:
            raise ValueError(f"{error}\n{_FORMS}.") from None
        _add_labelled(records, patterns, source, report)
    if ruler.matcher is not None:
        patterns.finders.append(ruler.find)
    return patterns


def _listed(row: Row | BadRow, label: str) -> Row | BadRow:
    return row._replace(fields={"text": label, "name": row.fields["text"]}) if isinstance(row, Row) else row


def _cells(row: Row) -> dict[str, Any]:
    return {name.strip().casefold(): value for name, value in row.fields.items()}


def _is_labelled_text(row: Row) -> bool:
    return str(row.fields["text"]).startswith("[") or not row.fields.keys().isdisjoint(("entities", "spans"))


def _add_row(row: Row | BadRow, patterns: Patterns, ruler: _TokenPatterns, report: Report) -> None:
    if isinstance(row, BadRow):
        raise ValueError(row.message)
    cells, label = _cells(row), row.fields["text"].strip()
    name = next((cells[column] for column in _NAME_COLUMNS if cells.get(column) not in (None, "")), None)
    try:
        if not label and (name or cells.get("regex")):
            raise ValueError("the row has no label")
        if cells.get("regex"):
            patterns.add_expression(str(cells["regex"]), label)
        if isinstance(name, list):
            _add_tokens(name, label, patterns, ruler)
        elif name is not None and patterns.add_name(str(name), label) != label:
            report.note("not used: a second label for the same name", row.where, name)
    except ValueError as error:
        raise ValueError(f"{row.where}: {error}") from None


def _add_tokens(tokens: list[Any], label: str, patterns: Patterns, ruler: _TokenPatterns) -> None:
    """Tokens that only spell a name need no spaCy."""
    tests = [(key.upper(), value) for token in tokens if isinstance(token, dict) for key, value in token.items()]
    kinds = {key if isinstance(value, str) else "" for key, value in tests}
    if len(tests) == len(tokens) > 0 and (kinds == {"LOWER"} or kinds <= {"ORTH", "TEXT"}):
        patterns.add_name(" ".join(value for _, value in tests), label, ignore_case=kinds == {"LOWER"})
    else:
        ruler.add(tokens, label)


class _TokenPatterns:
    """The patterns that take spaCy's own matcher, over its English tokens."""

    matcher: Any = None

    def add(self, tokens: list[Any], label: str) -> None:
        if self.matcher is None:
            try:
                import spacy
            except ImportError:
                raise ValueError("this pattern needs spaCy: install hf-wordpair with its `spacy` extra") from None
            self.language = spacy.blank("en")
            self.matcher = spacy.matcher.Matcher(self.language.vocab, validate=True)
        if needed := {str(key).upper() for token in tokens for key in token} & {"POS", "TAG", "DEP", "LEMMA", "MORPH"}:
            raise ValueError(f"{excerpt(sorted(needed))} need a trained spaCy pipeline; match words or shapes instead")
        self.matcher.add(label, [tokens])

    def find(self, text: str) -> Iterator[Found]:
        for span in self.matcher(self.language.tokenizer(text), as_spans=True):
            yield span.start_char, span.end_char, span.label_


def _add_labelled(records: Sequence[Record], patterns: Patterns, source: str, report: Report) -> None:
    """A name gets its commonest label, unless the data mostly leaves it unmarked, as it does `it` or `May`."""
    candidates = Patterns(patterns.ignore_case)
    labels: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for entity in (entity for record in records for entity in record["entities"]):
        labels[candidates.add_name(entity["text"], entity["text"])][entity["label"]] += 1
    unmarked: Counter[str] = Counter()
    for record in records:
        marked = bytearray(len(record["text"]))
        for entity in record["entities"]:
            marked[entity["start"] : entity["end"]] = b"\1" * (entity["end"] - entity["start"])
        unmarked.update(name for start, end, name in candidates.names_in(record["text"]) if not any(marked[start:end]))
    for name, counts in labels.items():
        if unmarked[name] > counts.total():
            report.note("not used: names that the labelled data mostly leaves unmarked", source, name)
        else:
            patterns.add_name(name, counts.most_common(1)[0][0])
