"""Where Markdown's marks lie. The patterns are strict, since most text is not Markdown and must pass unchanged."""

from collections.abc import Iterator

import regex

FRONT_MATTER = regex.compile(
    r"\ufeff?(---|\+\+\+)[ \t]*\r?\n(?=[\w\"'#-]+ ?[:=])(?:[^\r\n]*+\r?\n){1,200}?(?:\1|\.\.\.)[ \t]*(?=\r?\n|$)"
)
QUOTE = regex.compile(r"(?:[ \t]*+>)++")
HEADING = regex.compile(r"#{1,6}\h+(?=\S)")
CLOSING_HASHES = regex.compile(r"[ \t]#++$")
BULLET = regex.compile(r"(?:[-*+–—]\h+|[•◦▪▫‣⁃●○■□·►➢✓\uf0b7\uf0a7]\h*)(?:\[[ xX]\]\h+)?(?=\S)")
NUMBER = regex.compile(r"(?:\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})\)|(?:\d{1,3}|[a-z])\.(?:\d{1,2}\.?){0,3})\h+(?=\S)")
# A rule, an underline, a table's border, the line before a signature, a code fence, or a link's definition.
NO_TEXT = regex.compile(
    r"(?:[-=_*~+|:─-╿][ \t]*+){2,}+|(?:```++|~~~++) ?[\w+#-]*|\[[^\]^]{1,80}\]:[ \t]+\S+(?:[ \t]+[\"'(].*)?"
)

_TARGET = r"""\((?=[^\s()]{0,80}?(?:[/.#:]|\p{L}{4}))(?:[^\s()]|\([^\s()]*+\)){1,2000}+(?:\s++"[^"]{0,200}+")?\)"""
# Each keeps its group `text`, in which further marks may lie.
_INLINE = regex.compile(
    r"(?=[!\[*_~`<\\&])(?|"
    rf"!?\[(?P<text>(?:[^\[\]]|\[[^\[\]]{{0,300}}+\]){{0,600}}+)\]{_TARGET}"
    r"|(?<!\S)\[(?P<text>\p{L}[^\[\]]{1,300}+)\]\[[\w .-]{0,40}+\](?![\w\[(])"
    r"|(?<![\w*\\])\*\*\*(?=[^\s*])(?P<text>.{1,600}?)(?<=[^\s*])\*\*\*"
    r"|(?<![A-Za-z0-9*\\])\*\*(?=[^\s,;)])(?P<text>.{1,600}?)(?<=\S)\*\*(?!\*)"
    r"|(?<![\w*\\])\*(?=[\w\[\"“])(?P<text>(?:[^*]|\*\*[^*]{1,200}+\*\*){1,600}+)(?<=\S)\*(?![A-Za-z0-9*])"
    r"|(?<![\w\\])__(?=[^\s_])(?P<text>.{1,600}?)(?<=[^\s_])__(?!\w)"
    r"|(?<![\w\\])_(?=[^\s_])(?P<text>[^_]{1,600}+)(?<=\S)_(?!\w)"
    r"|~~(?=[^\s~])(?P<text>[^~]{1,600}+)(?<=\S)~~"
    r"|(?<![\w`])`(?=[^\s`])(?P<text>[^`]{1,300}+)(?<=\S)`(?![\w`])"
    r"|<(?P<text>(?:https?://|[\w.+-]{1,80}@)[^\s<>]{1,2000}+)>"
    r"|\\(?P<text>[*_\[\]()#+.!|>~`&$-])"
    r"|(?P<text>&)amp;"
    r"|(?P<text>)(?:\[\^[\w-]{1,40}\]:?|<!--.{0,2000}?-->|</?(?:b|i|u|em|strong|su[bp]|span|a|code|mark|br)(?:\s[^<>]{0,500}+)?/?>)"
    r")",
    regex.DOTALL,
)


def inline_marks(text: str, start: int = 0, end: int | None = None) -> Iterator[tuple[int, int]]:
    """Yield, in order, the stretches that only say how a block's text is drawn or where it links to."""
    for match in _INLINE.finditer(text, start, end):
        inner = match.span("text")
        yield match.start(), inner[0]
        if inner[1] - inner[0] > 2:
            yield from inline_marks(text, *inner)
        yield inner[1], match.end()
