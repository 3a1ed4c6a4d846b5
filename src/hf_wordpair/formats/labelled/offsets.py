"""Bring offsets to code points. Tools count emoji, line ends and byte-order marks in different ways."""

import re
from collections.abc import Sequence
from itertools import product

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.report import Report

from .draft import Draft, DraftEntity
from .units import OFFSET_UNITS, Counting, counting

Pieces = list[tuple[int, int]]

_LAST_LETTER = re.compile(r"(?<=\w)[a-zA-Z0-9]\b")


def align(draft: Draft, report: Report) -> list[Pieces]:
    """Return each span's pieces in code points. A span's stored text decides; without one, the draft's unit does."""
    text, spans, unit = draft.text, draft.spans, draft.units[0]
    is_plain = unit == "codepoints" or (text.isascii() and "\r" not in text)
    as_written = is_plain or all(span.quote is not None for span in spans)
    if as_written and all(_fits(text, span.pieces, span.quote) for span in spans):
        return [span.pieces for span in spans]

    is_quoted = any(span.quote is not None for span in spans)
    countings = _countings(draft) if is_quoted else {(unit, ""): counting(text, unit)}
    # A repeated word can match under a wrong counting, so the one that suits most spans goes first.
    ranked = sorted(countings, key=lambda name: -sum(bool(_place(text, span, countings[name])) for span in spans))
    aligned = []
    for span in spans:
        where = span.where or draft.where
        for name in ranked if span.quote is not None else [(unit, "")]:
            if pieces := _place(text, span, countings[name]):
                break
        else:
            raise ValueError(f"{where}: {_contradiction(text, span)}")
        if pieces != span.pieces:
            cause = name[1] or f"in {name[0]} units"
            report.note(f"repaired: offsets counted {cause}", where, text[pieces[0][0] : pieces[-1][1]])
        aligned.append(pieces)
    return aligned


def mend_inclusive_ends(drafts: Sequence[Draft], report: Report) -> None:
    """In a format that we know only by its keys, nearly all spans may stop a letter short of a word's end."""
    unquoted = [(draft, span) for draft in drafts for span in draft.spans if span.quote is None]
    short = sum(bool(_LAST_LETTER.match(str(draft.text), span.pieces[0][1])) for draft, span in unquoted)
    for draft, span in unquoted if short > max(1, 0.8 * len(unquoted)) else ():
        span.pieces = [(start, end + 1) for start, end in span.pieces]
        report.note("repaired: offsets counted with inclusive ends", draft.where)


def _fits(text: str, pieces: Pieces, quote: str | None) -> bool:
    for start, end in pieces:
        if not 0 <= start <= end <= len(text):
            return False
    if quote is None:
        return True
    found = " ".join([text[start:end] for start, end in pieces])
    return found == quote or _without_spacing(found) == _without_spacing(quote)


def _without_spacing(text: str) -> str:
    # Label Studio stores a line end inside a span as a backslash and an n.
    return "".join(text.replace("\\n", "").split())


def _place(text: str, span: DraftEntity, counted: Counting) -> Pieces | None:
    pieces = [(counted.get(start, -1), counted.get(end, -1)) for start, end in span.pieces]
    return pieces if _fits(text, pieces, span.quote) else None


def _countings(draft: Draft) -> dict[tuple[str, str], Counting]:
    """Return the ways in which a tool may have counted, by unit and quirk, the plainest first."""
    line_ends: dict[int | None, str] = {None: ""}
    if "\n" in draft.text:
        line_ends |= {1: "with LF line ends", 2: "with CRLF line ends"}
    countings = {}
    for (line_end, quirk), unit in product(line_ends.items(), OFFSET_UNITS):
        countings[unit, quirk] = counting(draft.text, unit, line_end)
        if draft.had_byte_order_mark:
            mark = OFFSET_UNITS[unit]("\ufeff")[0]
            countings[unit, f"from a byte-order mark {quirk}".strip()] = counting(draft.text, unit, line_end, mark)
    return countings


def _contradiction(text: str, span: DraftEntity) -> str:
    start, end = span.pieces[0][0], span.pieces[-1][1]
    entity = f"the {excerpt(span.label)} entity at {start}-{end}"
    if not _fits(text, span.pieces, None) or span.quote is None:
        return f"{entity} is not a span of the text, which has {len(text)} characters; correct the offsets"
    return (
        f"{entity} is stored as {excerpt(span.quote)}, but the text there is {excerpt(text[start:end])}; "
        "correct the offsets, or restore the text that was labelled"
    )
