"""Between a record, in characters, and its windows, in words."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from .configuration_extraction import ExtractionConfig
from .decoding import Decoder
from .records import Entity, Record, Relation
from .tables import Findings, Link, Span

Offsets = Sequence[tuple[int, int]]
SCORE_DIGITS = 6


class WindowIndex:
    """Finds the windows, each given as its words' offsets, that hold a stretch of the text."""

    def __init__(self, windows: Sequence[Offsets]) -> None:
        self.starts = [window[0][0] for window in windows]
        self.ends = [window[-1][1] for window in windows]

    def holding(self, start: int, end: int) -> range:
        return range(bisect_left(self.ends, end), bisect_right(self.starts, start))

    def touching(self, start: int, end: int) -> range:
        return range(bisect_right(self.ends, start), bisect_left(self.starts, end))

    def most_central(self, start: int, end: int) -> int:
        """Return the window with the most context on both sides: its answer for this stretch is the one kept."""
        if len(self.starts) == 1:
            return 0
        return max(self.holding(start, end), key=lambda at: min(start - self.starts[at], self.ends[at] - end))


def place_record(
    record: Record, windows: Sequence[Offsets], config: ExtractionConfig, widen: bool = False, scored: bool = False
) -> tuple[list[Findings], list[list[int]]]:
    """Return what each window holds of the record, and for each of its spans the index of the entity.

    An entity that starts or ends inside a word is left out, or with `widen` takes in the whole word,
    and sheds what the encoder does not see at its edges, such as spaces and Markdown's marks.
    Each item is certain, or with `scored` keeps its score.
    """
    index = WindowIndex(windows)
    entity_ids = {label: position for position, label in enumerate(config.entity_labels)}
    findings = [Findings([], []) for _ in windows]
    places: list[dict[int, int]] = [{} for _ in windows]
    for number, entity in enumerate(record["entities"]):
        start, end = entity["start"], entity["end"]
        for at in index.holding(start, end) or (index.touching(start, end) if widen else ()):
            first = bisect_right(windows[at], start, key=lambda word: word[1])
            last = bisect_left(windows[at], end, key=lambda word: word[0]) - 1
            if first > last or entity["label"] not in entity_ids:
                continue
            if widen or (windows[at][first][0], windows[at][last][1]) == (start, end):
                places[at][number] = len(findings[at].spans)
                findings[at].spans.append(
                    Span(first, last, entity_ids[entity["label"]], entity["score"] if scored else 1.0)
                )

    for relation in record["relations"]:
        head, tail = relation["head"], relation["tail"]
        for at in index.holding(record["entities"][head]["start"], record["entities"][head]["end"]):
            if head in places[at] and tail in places[at] and relation["label"] in config.relation_labels:
                label = config.relation_labels.index(relation["label"])
                findings[at].links.append(
                    Link(places[at][head], places[at][tail], label, relation["score"] if scored else 1.0)
                )
    return findings, [list(numbers) for numbers in places]


def merge_entities(
    text: str, windows: Sequence[Offsets], findings: Sequence[Findings], labels: Sequence[str], decoder: Decoder
) -> tuple[list[Entity], list[list[int | None]]]:
    """Return the text's entities, and for each window's spans the index of the entity, or None if it lost."""
    index = WindowIndex(windows)
    # From here on, a span's `first` and `last` are characters.
    found = [
        [Span(words[first][0], words[last][1] - 1, label, score) for first, last, label, score in spans]
        for words, (spans, _) in zip(windows, findings, strict=True)
    ]
    central = [
        span for at, spans in enumerate(found) for span in spans if index.most_central(span.first, span.last + 1) == at
    ]
    kept = [span for group in _touching(central) for span in (decoder.drop_overlaps(group) if group[1:] else group)]
    entities: list[Entity] = [
        {
            "start": first,
            "end": last + 1,
            "label": labels[label],
            "text": text[first : last + 1],
            "score": round(score, SCORE_DIGITS),
        }
        for first, last, label, score in kept
    ]
    numbers = {span[:3]: number for number, span in enumerate(kept)}
    return entities, [[numbers.get(span[:3]) for span in spans] for spans in found]


def merge_relations(
    windows: Sequence[Offsets],
    findings: Sequence[Findings],
    numbers: Sequence[Sequence[int | None]],
    labels: Sequence[str],
) -> list[Relation]:
    """Return each relation once. `numbers` gives, for each window's spans, the index of the entity."""
    index = WindowIndex(windows)
    scores: dict[tuple[int, int, int], float] = {}
    for at, (words, (spans, links)) in enumerate(zip(windows, findings, strict=True)):
        for link in links:
            head, tail = numbers[at][link.head], numbers[at][link.tail]
            one, other = spans[link.head], spans[link.tail]
            start, end = words[min(one.first, other.first)][0], words[max(one.last, other.last)][1]
            if head is not None and tail is not None and index.most_central(start, end) == at:
                scores[head, tail, link.label] = link.score
    return [
        {"head": head, "tail": tail, "label": labels[label], "score": round(score, SCORE_DIGITS)}
        for (head, tail, label), score in sorted(scores.items())
    ]


def _touching(spans: Sequence[Span]) -> Iterator[list[Span]]:
    """Group the spans that overlap, directly or through others."""
    group: list[Span] = []
    reach = -1
    for span in sorted(spans):
        if group and span.first > reach:
            yield group
            group = []
        group.append(span)
        reach = max(reach, span.last)
    if group:
        yield group
