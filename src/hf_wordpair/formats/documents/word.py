"""DOCX: each paragraph and table cell as a block, as it reads with all tracked changes accepted."""

from collections.abc import Collection, Iterator
from typing import Any

from docx import Document
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from hf_wordpair.formats.files import InputFile

from .rows import InputOptions, Row, document_row

_PARAGRAPH, _TEXT, _RUN, _VALUE = qn("w:p"), qn("w:t"), qn("w:r"), qn("w:val")
_CHARACTERS = {qn("w:tab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
# A fallback repeats a text box for older programs, and a paragraph's settings list its tab stops.
_UNREAD = {
    *map(qn, ("w:del", "w:moveFrom", "w:pPr", "w:rt")),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}
_VANISH = f"{qn('w:rPr')}/{qn('w:vanish')}"
_STYLES = (f"{qn('w:rPr')}/{qn('w:rStyle')}", f"{qn('w:pPr')}/{qn('w:pStyle')}")
_SIDE_PARTS = ("footnotes", "endnotes", "header", "footer")


def read(file: InputFile, identifier: str, options: InputOptions) -> Iterator[Row]:
    document = Document(file.archive())
    hidden_styles = {style.get(qn("w:styleId")) for style in document.styles.element if _vanishes(style)}
    links = [link for link in document.part.rels.values() if not link.is_external]
    sides = [link.target_part for kind in _SIDE_PARTS for link in links if link.reltype.endswith(f"/{kind}")]
    roots = [document.element.body, *(parse_xml(part.blob) for part in sides)]
    blocks = (block.strip() for root in roots for block in _paragraphs(root, [], hidden_styles))
    yield document_row(file, identifier, "\n\n".join(filter(None, blocks)))


def _paragraphs(element: Any, text: list[str], hidden_styles: Collection[str]) -> Iterator[str]:
    """Yield the paragraphs below an element, and add to `text` what belongs to the one around it."""
    for child in element:
        if child.tag == _TEXT:
            text.append(child.text or "")
        elif child.tag in _CHARACTERS:
            text.append(_CHARACTERS[child.tag])
        elif child.tag in _UNREAD or (child.tag in (_RUN, _PARAGRAPH) and _is_hidden(child, hidden_styles)):
            continue
        elif child.tag == _PARAGRAPH:
            own: list[str] = []
            boxes = list(_paragraphs(child, own, hidden_styles))
            yield from ("".join(own), *boxes)
        else:
            yield from _paragraphs(child, text, hidden_styles)


def _is_hidden(element: Any, hidden_styles: Collection[str]) -> bool:
    styles = (element.find(path) for path in _STYLES if hidden_styles)
    return _vanishes(element) or any(style is not None and style.get(_VALUE) in hidden_styles for style in styles)


def _vanishes(element: Any) -> bool:
    switch = element.find(_VANISH)
    return switch is not None and switch.get(_VALUE) not in ("0", "false", "off")
