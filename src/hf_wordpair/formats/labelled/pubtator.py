"""PubTator: `ID|t|title` and `ID|a|abstract` lines, then a tab-separated line for each mention or relation."""

import re
from collections.abc import Iterator

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.files import InputFile, numbered_lines
from hf_wordpair.formats.report import Report

from .draft import Draft, DraftEntity, piece

_PASSAGE = re.compile(r"(?P<id>[^|\s]+)\|(?P<kind>[ta])\|(?P<text>.*)")


def recognises(head: str, expect_labels: bool) -> bool:
    """Unless labels are expected, a title alone could be a row of a table."""
    return bool(re.match(r'\s*([^|\s"]+)\|t\|' + ("" if expect_labels else r"[^\r\n]*\s+\1(\|a\||\t\d)"), head))


def parse(file: InputFile, report: Report) -> Iterator[Draft]:
    drafts: list[Draft] = []
    passages: list[list[str]] = []
    for where, line in numbered_lines(file):
        if not line.strip():
            continue
        passage = _PASSAGE.fullmatch(line)
        cells = line.rstrip().split("\t")
        if passage and passage["kind"] == "t":
            drafts.append(Draft(where, "", [], extra={"id": passage["id"]}))
            passages.append([passage["text"]])
        elif not drafts or (passage["id"] if passage else cells[0]) != drafts[-1].extra["id"]:
            raise ValueError(f"{where}: {excerpt(line)} does not follow an `ID|t|title` line with the same id")
        elif passage:
            passages[-1].append(passage["text"])
        elif len(cells) >= 5 and cells[1].isdecimal() and cells[2].isdecimal():
            extra = {"concept": cells[5]} if len(cells) > 5 else {}
            drafts[-1].spans.append(DraftEntity(piece(*cells[1:3]), cells[4], quote=cells[3], extra=extra, where=where))
        elif len(cells) >= 4 and not cells[1].isdecimal():
            report.note("not used: PubTator relations, which join concepts and not mentions", where)
        else:
            raise ValueError(f"{where}: {excerpt(line)} is not a PubTator mention or relation; correct or remove it")
    for draft, parts in zip(drafts, passages, strict=True):
        draft.text = _joined(parts, draft.spans)
        yield draft


def _joined(parts: list[str], spans: list[DraftEntity]) -> str:
    """Join title and abstract. A space after the title is part of the text only if the offsets count it."""
    texts = [" ".join(part.rstrip() for part in parts).rstrip(), " ".join(parts).rstrip()]
    return max(texts, key=lambda text: sum(text[slice(*span.pieces[0])] == span.quote for span in spans))
