"""Bring offsets to code points. Tools count emoji, line ends and byte-order marks in different ways."""

from collections.abc import Callable
from itertools import accumulate, product

from hf_wordpair.formats.characters import excerpt
from hf_wordpair.formats.report import Report
from hf_wordpair.tokenization.words import split_words

from .draft import Draft, DraftEntity

Pieces = list[tuple[int, int]]
Counting = dict[int, int]  # an offset as the file counts it -> the offset in code points

OFFSET_UNITS: dict[str, Callable[[str], int]] = {
    "codepoints": lambda character: 1,
    "utf16": lambda character: 1 + (character > "\uffff"),
    "utf8": lambda character: len(character.encode(errors="surrogatepass")),
}


def align(draft: Draft, unit: str | None, report: Report) -> list[Pieces]:
    """Return each span's pieces in code points. A span's stored text decides; without one, `unit` does."""
    text, spans = draft.text, draft.spans
    unquoted = [span for span in spans if span.quote is None]
    if unit is None and unquoted and not text.isascii():
        _refuse_likely_utf16(draft, unquoted)
    as_written = unit in (None, "codepoints") or not unquoted
    if as_written and all(_fits(text, span.pieces, span.quote) for span in spans):
        return [span.pieces for span in spans]

    countings = _countings(draft)
    # A repeated word can match under a wrong counting, so the one that suits most spans goes first.
    ranked = sorted(countings, key=lambda name: -sum(bool(_place(text, span, countings[name])) for span in spans))
    aligned = []
    for span in spans:
        where = span.where or draft.where
        for name in ranked if span.quote is not None else [(unit or "codepoints", "")]:
            if pieces := _place(text, span, countings[name]):
                break
        else:
            raise ValueError(f"{where}: {_contradiction(text, span)}")
        if pieces != span.pieces:
            cause = name[1] or f"in {name[0]} units"
            report.note(f"repaired: offsets counted {cause}", where, text[pieces[0][0] : pieces[-1][1]])
        aligned.append(pieces)
    return aligned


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


def _place(text: str, span: DraftEntity, counting: Counting) -> Pieces | None:
    pieces = [(counting.get(start, -1), counting.get(end, -1)) for start, end in span.pieces]
    return pieces if _fits(text, pieces, span.quote) else None


def _counting(text: str, unit: str, line_end: int | None = None, first: int = 0) -> Counting:
    widths = list(map(OFFSET_UNITS[unit], text))
    if line_end is not None:
        for index, character in enumerate(text):
            if character == "\n":
                widths[index] = line_end - (text[index - 1 : index] == "\r")
    # Backwards, so that an offset that two positions share names the earlier one.
    return dict(zip(reversed([*accumulate(widths, initial=first)]), range(len(text), -1, -1), strict=True))


def _countings(draft: Draft) -> dict[tuple[str, str], Counting]:
    """Return the ways in which a tool may have counted, by unit and quirk, the plainest first."""
    line_ends: dict[int | None, str] = {None: ""}
    if "\n" in draft.text:
        line_ends |= {1: "with LF line ends", 2: "with CRLF line ends"}
    countings = {}
    for (line_end, quirk), unit in product(line_ends.items(), OFFSET_UNITS):
        countings[unit, quirk] = _counting(draft.text, unit, line_end)
        if draft.had_byte_order_mark:
            mark = OFFSET_UNITS[unit]("\ufeff")
            countings[unit, f"from a byte-order mark {quirk}".strip()] = _counting(draft.text, unit, line_end, mark)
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


def _refuse_likely_utf16(draft: Draft, spans: list[DraftEntity]) -> None:
    text = draft.text
    if max(text) <= "\uffff":
        return
    words = split_words(text)
    starts, ends = {start for start, _ in words}, {end for _, end in words}
    counting = _counting(text, "utf16")
    as_written = [span.pieces[0] for span in spans]
    as_utf16 = [(counting.get(start, -1), counting.get(end, -1)) for start, end in as_written]
    written_fit, utf16_fit = (
        sum((start in starts) + (end in ends) for start, end in pieces) for pieces in (as_written, as_utf16)
    )
    undecided = draft.maybe_utf16 and utf16_fit == written_fit and as_utf16 != as_written
    if utf16_fit > written_fit or undecided:
        raise ValueError(
            f"{draft.where}: the offsets {'may' if undecided else 'seem to'} count UTF-16 units, in which an emoji "
            "counts twice; say what they count with --offset_unit utf16 or --offset_unit codepoints"
        )
