"""WebAnno TSV 3, which INCEpTION writes too: a token a line, and a column for each feature of each layer."""

import re
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.files import InputFile, numbered_lines
from hf_wordpair.formats.report import Report

from .draft import UNTYPED_LABEL, Draft, DraftEntity, DraftRelation
from .label_studio import UNNAMED_RELATION
from .passages import Passages

_TOKEN = re.compile(r"(?P<id>\d+-\d+(?:\.\d+)?)\t(?P<start>\d+)-(?P<end>\d+)\t(?P<cells>.*)")
_STACKED = re.compile(r"((?:\\.|[^\\|\[])+)(?:\[(\d+)\])?")
_SOURCE = re.compile(r"([\d.-]+)(?:\[(\d+)_(\d+)\])?")
_QUOTED_CELL = re.compile(r'(?<![^\t])"((?:[^"\t]|"")+)"(?![^\t])')
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
_LABEL_FEATURES = ("value", "label", "type", "tag", "category", "class")
_NO_LABELS = ("identifier", "comment", "note")


class _Layer(NamedTuple):
    kind: str  # SP for spans, RL for relations, CH for chains
    name: str
    features: list[str]
    first_column: int

    @property
    def is_used(self) -> bool:
        """The built-in layers other than named entities hold grammar, or a PDF's layout."""
        return self.kind != "CH" and ("dkpro" not in self.name or self.name.endswith(".NamedEntity"))

    def values(self, cells: list[str], default: str) -> list[tuple[str, str]]:
        """Return each annotation's label and number. A layer with no feature is itself the label."""
        own = [name for name in self.features if not name.startswith(("BT_", "ROLE_")) and "." not in name]
        named = [name for name in own if name.lower().endswith(_LABEL_FEATURES)] or [
            n for n in own if n not in _NO_LABELS
        ]
        cell = cells[self.first_column + (self.features.index(named[0]) if named else 0)]
        default = default if named else self.name.rpartition(".")[2]
        return [
            (_unescaped(value) if named and value != "*" else default, number)
            for value, number in (_STACKED.findall(cell) if cell != "_" else ())
        ]


class _Marked(NamedTuple):
    label: str
    where: str
    tokens: dict[str, tuple[int, int, str]]  # start, end and word, by the id of the whole token

    def as_span(self, key: Hashable) -> DraftEntity:
        starts, ends, words = zip(*self.tokens.values(), strict=True)
        return DraftEntity([(starts[0], ends[-1])], self.label, key, " ".join(words), where=self.where)


def recognises(head: str) -> bool:
    return head.lstrip().lstrip('"').startswith("#FORMAT=WebAnno TSV")


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)


def _without_quotes(line: str) -> str:
    """Undo what a spreadsheet does to a cell with a comma or a quote in it."""
    return _QUOTED_CELL.sub(lambda cell: cell[1].replace('""', '"') if re.search('[,;"]', cell[1]) else cell[0], line)


def parse(file: InputFile, report: Report) -> Iterator[Draft]:
    layers: list[_Layer] = []
    passages, sentence, width = Passages(), [], 0
    marked: dict[Hashable, _Marked] = {}
    links: list[DraftRelation] = []
    for where, line in numbered_lines(file):
        if line.startswith('"#') or '\t"' in line:
            line = _without_quotes(line)
        if line.startswith("#T_"):
            name, *features = line.rstrip().partition("=")[2].split("|")
            layers.append(_Layer(line[3:5], name, list(filter(None, features)), width))
            width += len(layers[-1].features) or 1
        elif line.startswith("#Text="):
            sentence.append(_unescaped(line.removeprefix("#Text=").rstrip("\t")))
        elif line.strip() and not line.startswith("#"):
            token = _TOKEN.fullmatch(line)
            word, *cells = token["cells"].split("\t") if token else [""]
            if token is None or len(cells) < width:
                raise ValueError(f"{where}: {excerpt(line)} is not a WebAnno token with {width} column(s) of labels")
            if sentence:
                text, sentence = "\n".join(sentence), []
                try:
                    passages.add(text, int(token["start"]), len(text.encode("utf-16-le", "surrogatepass")) // 2)
                except ValueError as error:
                    raise ValueError(f"{where}: {error}") from None
            for layer in layers:
                if not layer.is_used:
                    count = int(cells[layer.first_column] != "_")
                    report.note("not used: WebAnno's other layers", str(file.path), layer.name.split(".")[-1], count)
                elif layer.kind == "SP":
                    _mark(marked, layer, token, _unescaped(word), cells, where)
                else:
                    links += _links(layer, token["id"], cells, where)
    spans = {key: each.as_span(key) for key, each in marked.items()}
    known = [link for link in links if link.head in spans and link.tail in spans]
    report.note("left out: relations with an end that is not an entity", str(file.path), count=len(links) - len(known))
    # INCEpTION names the folder after the document, and each file in it after a person.
    extra = {"id": file.path.parent.name if file.path.parent.suffix else file.path.stem}
    task = file.path.parent.name if file.path.parent.suffix else None
    yield Draft(
        str(file.path), passages.text, list(spans.values()), known, extra, task, maybe_unlabelled=True, units=("utf16",)
    )


def _mark(
    marked: dict[Hashable, _Marked], layer: _Layer, token: re.Match[str], word: str, cells: list[str], where: str
) -> None:
    """A span that ends inside a token is marked on the token, and then on the part of it that it covers."""
    for label, number in layer.values(cells, UNTYPED_LABEL):
        span = marked.setdefault((layer.name, number or token["id"]), _Marked(label, where, {}))
        span.tokens[token["id"].partition(".")[0]] = int(token["start"]), int(token["end"]), word


def _links(layer: _Layer, token: str, cells: list[str], where: str) -> Iterator[DraftRelation]:
    """A relation stands on its tail's line. `1-1[1_2]` gives the head's token, and the number of each end or 0."""
    base = layer.features[-1].removeprefix("BT_") if layer.features else ""
    sources = _SOURCE.findall(cells[layer.first_column + len(layer.features) - 1])
    labels = [label for label, _ in layer.values(cells, UNNAMED_RELATION)]
    if len(labels) != len(sources):
        raise ValueError(f"{where}: {len(labels)} relation(s) have {len(sources)} head(s); export the file again")
    for label, (source, head, tail) in zip(labels, sources, strict=True):
        yield DraftRelation((base, head.lstrip("0") or source), (base, tail.lstrip("0") or token), label, where=where)
