"""HTML: the text that a browser would show, with a blank line between blocks. Nothing is fetched or run."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import tinycss2
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from hf_wordpair.formats.files import DEFAULT_ENCODING, InputFile

from .rows import InputOptions, Row, document_row

_UNSHOWN = (
    "script, style, template, noscript, noembed, noframes, iframe, object, svg, canvas, audio, video, datalist, "
    "rt, rp, dialog:not([open]), [hidden]:not([hidden=until-found])"
)
_BLOCK_TAGS = (
    "address article aside blockquote body button caption center dd details dialog div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr label legend li main menu nav ol option p pre section "
    "summary table td textarea th title tr ul"
)
_BLOCKS = frozenset(_BLOCK_TAGS.split())
_HIDES = re.compile(r"(?<![\w-])(display\s*:\s*none|visibility\s*:\s*(hidden|collapse))", re.IGNORECASE)
_SHOWS = re.compile(r"(?<![\w-])(display\s*:\s*(?!none)\w|visibility\s*:\s*visible)", re.IGNORECASE)
_STARTS_BLOCK = re.compile(r"(?<![\w-])display\s*:\s*(block|flex|grid|list-item|table)", re.IGNORECASE)
_KEEPS_LINES = re.compile(r"white-space\s*:\s*pre", re.IGNORECASE)
_SPACES = re.compile(r"[ \t\r\n\f]+")
_BLOCK_END = "\0"  # the parser lets none through


def read(file: InputFile, identifier: str, options: InputOptions) -> Iterator[Row]:
    content = file.content()
    text = readable_text(LexborHTMLParser(content, encoding=True, scripting=True))
    if "\ufffd" in text and "\ufffd".encode() not in content and not re.search(rb"(?i)&#(xfffd|65533|0+);", content):
        if options.encoding == DEFAULT_ENCODING:
            raise file.wrong_encoding(file.path)
        text = html_to_text(content.decode(options.encoding))
    yield document_row(file, identifier, text)


def html_to_text(source: str) -> str:
    return readable_text(LexborHTMLParser(source, scripting=True))


def readable_text(page: LexborHTMLParser) -> str:
    hidden = _hidden_nodes(page)
    parts: list[str] = []
    waiting: list[tuple[Any, bool]] = [(page.root, False)]  # a stack, since pages nest deeper than Python recurses
    while waiting:
        node, keeps_lines = waiting.pop()
        if node is None:
            parts.append(_BLOCK_END)
        elif node.is_text_node:
            text = node.text_content
            parts.append(text.replace(" ", "\1") if keeps_lines else _SPACES.sub(" ", text))
        elif node.tag == "br":
            parts.append("\n")
        elif node.is_element_node and node.mem_id not in hidden:
            style = node.attrs.get("style") or ""
            if node.tag in _BLOCKS or _STARTS_BLOCK.search(style):
                parts.append(_BLOCK_END)
                waiting.append((None, False))
            keeps_lines = keeps_lines or node.tag in ("pre", "textarea") or bool(_KEEPS_LINES.search(style))
            waiting += [(child, keeps_lines) for child in node.iter(include_text=True)][::-1]
    blocks = (re.sub(r" ?\n ?", "\n", re.sub("  +", " ", block)).strip() for block in "".join(parts).split(_BLOCK_END))
    return "\n\n".join(block for each in blocks if (block := each.replace("\1", " ")).strip())


def _hidden_nodes(page: LexborHTMLParser) -> set[int]:
    """An element that one of the page's rules hides and another shows, on some screen or other, is read."""
    sheets = [sheet for node in page.css("style") if _HIDES.search(sheet := node.text())]
    rules = [rule for sheet in sheets for rule in _style_rules(tinycss2.parse_stylesheet(sheet))]
    hidden = _matches(page, (selector for selector, body, always in rules if always and _HIDES.search(body)))
    if hidden:
        hidden -= _matches(
            page, (each for each, body, _ in rules if _SHOWS.search(body) and re.search(r"[.#\[]", each))
        )
    for node in page.css("[style]"):
        if _HIDES.search(style := node.attrs.get("style") or ""):
            hidden.add(node.mem_id)
        elif _SHOWS.search(style):
            hidden.discard(node.mem_id)
    # Some pages hide themselves until a script has run.
    return (hidden - _matches(page, ["html, body"])) | _matches(page, [_UNSHOWN])


def _style_rules(rules: Iterable[Any], always: bool = True) -> Iterator[tuple[str, str, bool]]:
    for rule in rules:
        if rule.type == "qualified-rule":
            yield tinycss2.serialize(rule.prelude), tinycss2.serialize(rule.content), always
        elif rule.type == "at-rule" and rule.content and always:
            yield from _style_rules(tinycss2.parse_rule_list(rule.content), always=False)


def _matches(page: LexborHTMLParser, selectors: Iterable[str]) -> set[int]:
    found: set[int] = set()
    for selector in set(selectors):
        try:
            found.update(node.mem_id for node in page.css(selector))
        except SelectolaxError:  # a browser, too, ignores a selector that it does not know
            continue
    return found
