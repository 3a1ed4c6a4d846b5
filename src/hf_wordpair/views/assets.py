"""A self-contained page from a template, a style sheet and scripts."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import jinja2

from hf_wordpair.formats.characters import harmless


def render(template: str, styles: Sequence[str], scripts: Sequence[str], **values: Any) -> str:
    """The template lets only this script run, by its `script_hash`."""
    style, script = ("".join(map(_read, names)) for names in (styles, scripts))
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return harmless(
        environment.from_string(_read(template)).render(style=style, script=script, script_hash=script_hash, **values)
    )


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def hues(labels: Sequence[str]) -> dict[str, int]:
    return {label: (255 + 360 * index // len(labels)) % 360 for index, label in enumerate(labels)}
