"""Characters of a user's text that a terminal, a page or an XML file cannot be given as they are."""

import re

# Control codes other than tab and line feed, overrides of the writing direction, lone surrogates and non-characters.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff\ufffe\uffff]")


def harmless(text: str) -> str:
    """Replace each such character with one harmless character, so that offsets still hold.

    >>> harmless("\\x1b[31mred")
    '␛[31mred'
    """
    return _UNPRINTABLE.sub(lambda found: _stand_in(found[0]), text)


def _stand_in(character: str) -> str:
    if character.isspace():
        return " "
    return chr(ord("␀") + ord(character)) if character < " " else "\N{REPLACEMENT CHARACTER}"


def one_line(text: str) -> str:
    """Return the text harmless, with each run of white space as one space."""
    return " ".join(harmless(text).split())


def printable(text: str) -> str:
    """Spell out line ends and control characters, so that a user's text cannot steer a terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def excerpt(value: object, limit: int = 60) -> str:
    """Quote a value for a message, cut to one short line."""
    quoted = repr(value)
    return quoted if len(quoted) <= limit else f"{quoted[: limit - 1]}…"
