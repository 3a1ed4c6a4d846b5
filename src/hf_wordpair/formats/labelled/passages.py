"""A document given as pieces of text at offsets, as BigBio, BioC and WebAnno give it."""

from hf_wordpair.formats.files import MAX_CHARACTERS


class Passages:
    """Rebuilds the document, so that its offsets hold. What lay between the pieces was white space."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._counted = self._length = 0

    def add(self, text: str, offset: int, width: int | None = None) -> int:
        """Return where the piece starts in code points. Its `width` is its length as the file counts."""
        if offset > MAX_CHARACTERS:
            raise ValueError(f"the offset {offset:,} is over the limit of {MAX_CHARACTERS:,} characters")
        gap = max(offset - self._counted, int(bool(self._parts) and width is None))
        # A heading has no full stop, so only a line break keeps it apart from what follows.
        follows_a_stop = bool(self._parts) and self._parts[-1].rstrip("\"')”’").endswith((".", "!", "?"))
        self._parts += [(" " if gap == 1 and follows_a_stop else "\n") * gap, text]
        self._counted += gap + (len(text) if width is None else width)
        self._length += gap + len(text)
        return self._length - len(text)

    @property
    def text(self) -> str:
        return "".join(self._parts)
