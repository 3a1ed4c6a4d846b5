"""What was repaired, left out or lost while reading or writing."""

import logging
from collections import Counter, defaultdict

logger = logging.getLogger(__name__)

EXAMPLES_SHOWN = 3
UNLABELLED = "left out: texts that nobody has labelled"


def printable(text: str) -> str:
    """Spell out line ends and control characters, so that a user's text cannot steer a terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def excerpt(value: object, limit: int = 60) -> str:
    """Quote a value for a message, cut to one short line."""
    quoted = repr(value)
    return quoted if len(quoted) <= limit else f"{quoted[: limit - 1]}…"


class Report:
    """Counts each kind of finding, and remembers where the first few were."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.examples: defaultdict[str, list[str]] = defaultdict(list)

    def note(self, finding: str, where: str, value: object = None, count: int = 1) -> None:
        if not count:
            return
        self.counts[finding] += count
        examples = self.examples[finding]
        if len(examples) < EXAMPLES_SHOWN:
            example = where if value is None else f"{where}: {excerpt(value)}"
            examples += [] if example in examples else [example]

    def __str__(self) -> str:
        lines = []
        for finding, count in sorted(self.counts.items()):
            lines.append(f"{count:>7,} {finding}")
            lines.extend(f"          {printable(example)}" for example in self.examples[finding])
        return "\n".join(lines)

    def log(self) -> None:
        if self.counts:
            logger.warning("%s", self)
