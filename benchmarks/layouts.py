"""The same sentences in the layouts and files that people have, against one text each.

    python benchmarks/layouts.py NAME=MODEL:GOLD ...

GOLD holds one sentence a record. Files need the `documents` extra, and reportlab.
"""

import argparse
import html
import re
import tempfile
import textwrap
from bisect import bisect_left
from collections.abc import Callable, Iterator
from email.message import EmailMessage
from itertools import accumulate
from pathlib import Path
from typing import Any

from documents import join
from measuring import Row, save_rows

import hf_wordpair
from hf_wordpair.checkpoints.loading import quiet_transformers
from hf_wordpair.formats.documents.inputs import Inputs
from hf_wordpair.formats.documents.rows import InputOptions
from hf_wordpair.metrics import score
from hf_wordpair.modeling.records import Record

SENTENCES_IN_A_DOCUMENT = 32
SENTENCES_IN_A_PARAGRAPH = 4
LINK = "https://example.org/wiki/Acme_Corp?ref=London"
# What a layout may add within a sentence. Answers are compared by their places among all other characters.
ADDED = re.compile(rf"\({re.escape(LINK)}\)|[\s*\[\]>|]")

Sentences = list[Record]


def texts(sentences: Sentences) -> list[str]:
    return [sentence["text"] for sentence in sentences]


def marked(sentences: Sentences, bold: str, link: str, escape: Callable[[str], str] = str) -> list[str]:
    """Put the outermost entities in bold and in links, in turn."""
    results = []
    for sentence in sentences:
        text, parts, done = sentence["text"], [], 0
        for number, entity in enumerate(sorted(sentence["entities"], key=lambda each: (each["start"], -each["end"]))):
            if entity["start"] >= done:
                name = escape(text[entity["start"] : entity["end"]])
                parts += [escape(text[done : entity["start"]]), (link if number % 2 else bold).format(name)]
                done = entity["end"]
        results.append("".join(parts) + escape(text[done:]))
    return results


def paragraphs(lines: list[str]) -> list[str]:
    return [
        " ".join(lines[at : at + SENTENCES_IN_A_PARAGRAPH]) for at in range(0, len(lines), SENTENCES_IN_A_PARAGRAPH)
    ]


def wrapped(blocks: list[str], width: int, first: str = "", later: str = "", between: str = "\n\n") -> str:
    options = {"initial_indent": first, "subsequent_indent": later, "break_long_words": False}
    return between.join(textwrap.fill(block, width, **options) for block in blocks)


def markdown(sentences: Sentences, width: int = 10**6) -> str:
    body = wrapped(paragraphs(marked(sentences, "**{}**", f"[{{}}]({LINK})")), width)
    return f"---\ntitle: Acme Corp in London\nauthor: Jane Smith\n---\n# Notes\n{body}\n"


def page(sentences: Sentences) -> str:
    lines = marked(sentences, "<b>{}</b>", f'<a href="{LINK}">{{}}</a>', html.escape)
    half = len(lines) // 2
    body = [
        f"<p>{textwrap.fill(each, 60, break_on_hyphens=False, break_long_words=False)}</p>"
        for each in paragraphs(lines[:half])
    ]
    body += ["<ul>", *(f"<li>{line}</li>" for line in lines[half:]), "</ul>"]
    return f'<!doctype html><script>var by = "Jane Smith of London";</script><h1>Notes</h1>{"".join(body)}'


def write_pdf(sentences: Sentences, path: Path) -> None:
    from reportlab.lib.styles import getSampleStyleSheet
    from reportlab.platypus import Paragraph, SimpleDocTemplate

    styles = getSampleStyleSheet()
    body = [Paragraph(html.escape(each), styles["BodyText"]) for each in paragraphs(texts(sentences))]
    SimpleDocTemplate(str(path), pagesize=(420, 420)).build([Paragraph("Notes", styles["Heading1"]), *body])


def write_docx(sentences: Sentences, path: Path) -> None:
    from docx import Document

    document, half = Document(), len(sentences) // 2
    document.add_heading("Notes")
    for each in paragraphs(texts(sentences[:half])):
        document.add_paragraph(each)
    for cell, text in zip(
        document.add_table(len(sentences) - half, 1).column_cells(0), texts(sentences[half:]), strict=True
    ):
        cell.text = text
    document.save(str(path))


def write_mail(sentences: Sentences, path: Path) -> None:
    message = EmailMessage()
    message["Subject"] = "Notes"
    message.set_content(wrapped(paragraphs(texts(sentences)), 72), cte="base64")
    path.write_bytes(message.as_bytes())


def write_xlsx(sentences: Sentences, path: Path) -> None:
    from openpyxl import Workbook

    book = Workbook()
    for text in ["text", *texts(sentences)]:
        book.active.append([text])
    book.save(path)


def as_text(lay_out: Callable[[Sentences], str], suffix: str = ".txt") -> tuple[str, Callable[[Sentences, Path], Any]]:
    return suffix, lambda sentences, path: path.write_bytes(lay_out(sentences).encode())


LAYOUTS = {
    "Joined by spaces": as_text(lambda each: " ".join(texts(each))),
    "Paragraphs": as_text(lambda each: "\n\n".join(paragraphs(texts(each)))),
    "A sentence a line": as_text(lambda each: "\n".join(texts(each))),
    "Wrapped at 30": as_text(lambda each: wrapped(paragraphs(texts(each)), 30)),
    "Wrapped at 72, indented, CRLF": as_text(
        lambda each: wrapped(paragraphs(texts(each)), 72, "    ", "    ").replace("\n", "\r\n")
    ),
    "Wrapped at 100, no blank lines": as_text(lambda each: wrapped(paragraphs(texts(each)), 100, between="\n")),
    "Quoted with `>`": as_text(lambda each: wrapped(paragraphs(texts(each)), 72, "> ", "> ", "\n>\n")),
    "Bullets": as_text(lambda each: "\n".join(f"- {text}" for text in texts(each))),
    "A numbered list that wraps": as_text(
        lambda each: "\n".join(wrapped([text], 60, f"{n}. ", "   ") for n, text in enumerate(texts(each), 1))
    ),
    "Markdown with bold, links and front matter": as_text(markdown, ".md"),
    "That Markdown, wrapped at 80": as_text(lambda each: markdown(each, 80), ".md"),
    "A Markdown table": as_text(
        lambda each: "| Notes |\n|---|\n" + "".join(f"| {text} |\n" for text in texts(each)), ".md"
    ),
    "HTML": as_text(page, ".html"),
    "PDF": (".pdf", write_pdf),
    "DOCX": (".docx", write_docx),
    "E-mail in Base64": (".eml", write_mail),
    "XLSX": (".xlsx", write_xlsx),
}


def by_place(record: Record, sentences: Sentences) -> Record:
    """Count offsets in the sentences' own characters. An answer outside the sentences gets a place that nothing has."""
    added = {at for match in ADDED.finditer(record["text"]) for at in range(*match.span())}
    kept = [at for at in range(len(record["text"])) if at not in added]
    letters, bare = "".join(record["text"][at] for at in kept), [ADDED.sub("", text) for text in texts(sentences)]
    places, done = {}, 0
    for sentence, first in zip(bare, accumulate(map(len, bare), initial=0), strict=False):
        start = letters.index(sentence, done)
        places |= {start + at: first + at for at in range(len(sentence))}
        done = start + len(sentence)

    def place(index: int) -> int:
        return places.get(index, len(letters) + index)

    entities = [
        each | {"start": place(bisect_left(kept, each["start"])), "end": place(bisect_left(kept, each["end"]) - 1) + 1}
        for each in record["entities"]
    ]
    return {"text": "", "entities": entities, "relations": record["relations"]}


def scores(extract: Callable[..., Any], gold: Sentences, layout: str | None) -> list[float]:
    truths, found = [], []
    for at in range(0, len(gold), SENTENCES_IN_A_DOCUMENT):
        sentences = inputs = gold[at : at + SENTENCES_IN_A_DOCUMENT]
        if layout:
            suffix, write = LAYOUTS[layout]
            with tempfile.TemporaryDirectory() as folder:
                write(sentences, path := Path(folder, f"document{suffix}"))
                inputs = [row.fields for row in Inputs([str(path)], InputOptions())]
        truths.append(by_place(join(sentences, " "), sentences))
        found.append(by_place(join(extract(inputs), " "), sentences))
    result = score(truths, found)
    return [100 * result[part]["micro"]["f1"] for part in ("entities", "relations_strict")]


def measure(models: list[str], layouts: list[str]) -> Iterator[Row]:
    rows: dict[str | None, Row] = {layout: {"Layout": layout or "One text each: F1"} for layout in (None, *layouts)}
    for name, checkpoint, source in (re.split("[=:]", model, maxsplit=2) for model in models):
        extract, gold = hf_wordpair.load(checkpoint, precision="float32"), hf_wordpair.read_records(*source.split(","))
        clean = scores(extract, gold, None)
        rows[None][name] = " / ".join(f"{f1:.1f}" for f1 in clean)
        for layout in layouts:
            changes = (f1 - base for f1, base in zip(scores(extract, gold, layout), clean, strict=True))
            rows[layout][name] = " / ".join(f"{round(change, 1) + 0:+.1f}" for change in changes)
    yield from rows.values()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", metavar="NAME=MODEL:GOLD[,GOLD]")
    parser.add_argument("--only", help="print the layouts that match this pattern, and keep no result")
    args = parser.parse_args()
    quiet_transformers()
    rows = measure(args.models, [name for name in LAYOUTS if re.search(args.only or "", name)])
    print(*rows, sep="\n") if args.only else save_rows("layouts", rows)


if __name__ == "__main__":
    main()
