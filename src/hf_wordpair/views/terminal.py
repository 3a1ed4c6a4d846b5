"""A record in colour, for a terminal."""

import zlib

from rich.console import Console
from rich.text import Text

from hf_wordpair.formats.characters import harmless, one_line
from hf_wordpair.modeling.records import Entity, Record, Relation

# Mid tones of the 256-colour palette, which can be read on light and on dark backgrounds.
_COLOURS = (32, 166, 35, 134, 136, 37, 168, 63, 64, 160, 31, 163, 130)


def print_record(record: Record, console: Console) -> None:
    """Print the text with its entities underlined, then a line for each entity and each relation.

    Mara Voss runs Norvia Labs.
      Person  Mara Voss  0.99
      Org     Norvia Labs  0.98
      Mara Voss ─works_for→ Norvia Labs  0.97
    """
    entities = record["entities"]
    text = Text(harmless(record["text"]))
    # Inner entities are coloured last, so that they show within outer ones.
    for entity in sorted(entities, key=lambda entity: entity["start"] - entity["end"]):
        text.stylize(f"bold underline {_colour(entity)}", entity["start"], entity["end"])
    lines = [_inline(str(record["id"]), "dim"), text] if "id" in record else [text]

    labels = [_inline(entity["label"], _colour(entity)) for entity in entities]
    names = [_inline(record["text"][entity["start"] : entity["end"]], _colour(entity)) for entity in entities]
    width = max((label.cell_len for label in labels), default=0)
    for entity, label, name in zip(entities, labels, names, strict=True):
        lines.append(Text.assemble("  ", label, " " * (width - label.cell_len + 2), name.plain, _score(entity)))
    for relation in record.get("relations") or ():
        arrow = _inline(f"─{relation['label']}→", "bold")
        head, tail = names[relation["head"]], names[relation["tail"]]
        lines.append(Text.assemble("  ", head, " ", arrow, " ", tail, _score(relation)))
    for line in (*lines, Text()):
        console.print(line, soft_wrap=True)


def _inline(text: str, style: str) -> Text:
    return Text(one_line(text), style)


def _colour(entity: Entity) -> str:
    """A label has the same colour in every record and every run."""
    return f"color({_COLOURS[zlib.crc32(harmless(entity['label']).encode()) % len(_COLOURS)]})"


def _score(item: Entity | Relation) -> Text:
    score = item.get("score")
    return Text("" if score is None else f"  {score:.2f}", "dim")
