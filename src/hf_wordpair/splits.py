"""Hold-outs and folds. They go by the amount of labels, and put no document and no text on two sides."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from hf_wordpair.data.known_texts import digest, text_key
from hf_wordpair.data.passages import cut_record, passage_edges
from hf_wordpair.modeling.records import Record

logger = logging.getLogger(__name__)

# The hold-out may miss its size by this share of it before a text is moved from the side that chance gave it.
TOLERANCE = 0.4

Test = Callable[[Record], bool]
Labels = Counter[tuple[str, str]]
Folds = list[tuple[list[Record], list[Record]]]


class TooFewTextsError(ValueError):
    """The data cannot be divided."""


class _Piece(NamedTuple):
    """A record, or a passage of one."""

    number: int
    start: int
    record: Record


class _Group(NamedTuple):
    """Pieces that stay together. `draw` lies between 0 and 1, and depends on no other document."""

    draw: float
    pieces: list[_Piece]
    labels: Labels
    is_cut: bool = False


def hold_out(
    records: Sequence[Record],
    fraction: float,
    seed: int,
    must_train: Test | None = None,
    was_held: Test | None = None,
) -> tuple[list[Record], list[Record]]:
    """Return training and validation records, in the given order, with about `fraction` of the labels in the second.

    Records with the same "document" or the same text stay together, unless they hold more labels than are to be held
    out: such a document gives one stretch of its sentences. A text's side follows from its words, so it stays there
    as others are added. At least half of each label's examples are trained on.

    Args:
        must_train: tells the texts that cannot be held out, such as those that a model has already seen.
        was_held: tells those that an earlier run held out, and that go first.

    >>> train, validation = hold_out(read_records("train.jsonl"), fraction=0.1, seed=0)
    """
    if not 0 < fraction < 1:
        raise ValueError(f"the fraction to hold out must lie between 0 and 1, not {fraction}")
    groups = _groups(records, fraction, seed, by_characters=True)  # so that correcting labels moves no stretch
    totals = _sum(group.labels for group in groups)
    free = [group for group in groups if not _any_piece(must_train, group)]
    earlier = {id(group) for group in free if _any_piece(was_held, group)}
    new = sum(group.labels.total() for group in free if id(group) not in earlier)
    # New texts are there to be learned from, so no more than half of them make up for the seen ones.
    target = min(fraction * totals.total(), _sum(group.labels for group in free).total() - new * min(1 - fraction, 0.5))
    slack = TOLERANCE * min(target, totals.total() - target)

    held: list[_Group] = []
    taken: Labels = Counter()
    for group in sorted(free, key=lambda group: (id(group) not in earlier, group.draw)):
        amount = taken.total()
        is_wanted = (
            group.draw < fraction or amount < target - slack
        ) and amount + group.labels.total() <= target + slack
        if (is_wanted or id(group) in earlier) and _leaves_enough(taken, group.labels, totals, fraction):
            held.append(group)
            taken += group.labels
    if not taken:  # each text alone is too much
        spare = [each for each in free if each.labels and _leaves_enough(taken, each.labels, totals, fraction)]
        held = sorted(spare, key=lambda group: (group.labels.total(), group.draw))[:1]
    if not held:
        raise TooFewTextsError(
            f"too few documents to hold out validation data: of the {len(records)} record(s), no part has labels that "
            "can be spared; label more texts, or pass --validation_file"
        )
    _note_cut(held)
    return _two_sides(records, groups, held)


def cut_folds(records: Sequence[Record], count: int, seed: int, must_train: Test | None = None) -> Folds:
    """Return training and validation records for each fold. Each text is validated on once, unless it `must_train`.

    >>> [len(validation) for train, validation in cut_folds(read_records("train.jsonl"), 3, seed=0)]
    [101, 98, 101]
    """
    groups = _groups(records, 1 / count, seed)
    free = [group for group in groups if not _any_piece(must_train, group)]
    totals = _sum(group.labels for group in free)
    folds: list[list[_Group]] = [[] for _ in range(count)]
    loads: list[Labels] = [Counter() for _ in folds]

    def place(group: _Group, fold: int) -> None:
        folds[fold].append(group)
        loads[fold] += group.labels

    for group in free:
        if group.is_cut:  # neighbours stay together
            place(group, int(group.draw * count))
    for group in sorted(free, key=lambda group: (-group.labels.total(), group.draw)):
        if not group.is_cut:  # to where its labels, above all the rare ones, are fewest
            crowding = [sum(load[key] * each / totals[key] for key, each in group.labels.items()) for load in loads]
            place(group, min(range(count), key=lambda fold: (crowding[fold], loads[fold].total(), len(folds[fold]))))
    if not all(loads):
        raise TooFewTextsError(
            f"too few documents for {count} folds: only {sum(map(bool, loads))} would hold labels that the model has "
            "not trained on; label more texts, or ask for fewer folds"
        )
    _note_cut(free)
    return [_two_sides(records, groups, fold) for fold in folds]


def _groups(records: Sequence[Record], share: float, seed: int, by_characters: bool = False) -> list[_Group]:
    """Tie the records into documents, and cut those with more than a `share` of the labels into passages.

    A passage's draw says how far into its document it lies, in labels or in characters.
    """
    by_texts = not any(record.get("entities") for record in records)

    def size(record: Record) -> int:
        return len(record["text"]) if by_characters else _labels(record, by_texts).total()

    def group(pieces: list[_Piece]) -> _Group:
        labels = _sum(_labels(piece.record, by_texts) for piece in pieces)
        return _Group(
            int(digest(f"{seed}:{min(text_key(each.record) for each in pieces)}"), 16) / 2**64, pieces, labels
        )

    whole = [group(tied) for tied in _tied([_Piece(at, 0, each) for at, each in enumerate(records)], by_document=True)]
    limit = (1 + TOLERANCE) * share * sum(each.labels.total() for each in whole)
    groups = [each for each in whole if each.labels.total() <= limit]
    passages: list[_Piece] = []
    draws = {}
    for large in (each for each in whole if each.labels.total() > limit):
        passed, total = 0, max(sum(size(piece.record) for piece in large.pieces), 1)
        for number, _, record in large.pieces:
            edges = passage_edges(record)
            for start, passage in zip(edges, cut_record(record, edges), strict=False):
                passages.append(_Piece(number, start, passage))
                draws[number, start] = (large.draw + passed / total) % 1
                passed += size(passage)
    cut = _tied(passages, by_document=False)
    return groups + [group(tied)._replace(draw=draws[tied[0][:2]], is_cut=True) for tied in cut]


def _tied(pieces: list[_Piece], by_document: bool) -> list[list[_Piece]]:
    """Return the pieces that a chain of shared texts, and if asked of shared documents, ties together."""
    parents = list(range(len(pieces)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    first_seen: dict[tuple[str, str], int] = {}
    for index, (_, _, record) in enumerate(pieces):
        for kind, key in (("text", text_key(record)), ("document", record.get("document") if by_document else None)):
            if key is not None:
                parents[root(index)] = root(first_seen.setdefault((kind, str(key)), index))
    groups = defaultdict(list)
    for index, piece in enumerate(pieces):
        groups[root(index)].append(piece)
    return list(groups.values())


def _labels(record: Record, by_texts: bool) -> Labels:
    if by_texts:
        return Counter([("texts", "")])
    return Counter((part, item["label"]) for part in ("entities", "relations") for item in record.get(part, ()))  # type: ignore[attr-defined]


def _sum(counters: Iterable[Labels]) -> Labels:
    total: Labels = Counter()
    for counter in counters:
        total.update(counter)
    return total


def _any_piece(test: Test | None, group: _Group) -> bool:
    return test is not None and any(test(piece.record) for piece in group.pieces)


def _leaves_enough(taken: Labels, added: Labels, totals: Labels, fraction: float) -> bool:
    most = 0.5 if fraction < 0.5 else 1
    return all(taken[key] + count <= min(most * totals[key], totals[key] - 1) for key, count in added.items())


def _note_cut(groups: Iterable[_Group]) -> None:
    if any(group.is_cut and (group.pieces[0].start or "document" in group.pieces[0].record) for group in groups):
        logger.info("The documents are few, so parts of them are held out. Expect lower scores on new documents.")


def _two_sides(
    records: Sequence[Record], groups: Iterable[_Group], held: Iterable[_Group]
) -> tuple[list[Record], list[Record]]:
    """Neighbouring passages on one side are one record again."""
    is_held = {piece[:2]: False for group in groups for piece in group.pieces}
    is_held |= {piece[:2]: True for group in held for piece in group.pieces}
    sides: tuple[list[Record], list[Record]] = ([], [])
    for number, places in groupby(sorted(is_held), key=lambda place: place[0]):
        turns = [next(run) for _, run in groupby(places, key=is_held.__getitem__)]
        edges = [*(start for _, start in turns), len(records[number]["text"])]
        for turn, part in zip(turns, cut_record(records[number], edges), strict=True):
            sides[is_held[turn]].append(part)
    return sides
