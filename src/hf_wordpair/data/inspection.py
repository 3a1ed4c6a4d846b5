"""Describe labelled data, and name what will hurt a model trained on it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from math import floor
from statistics import median_low
from typing import Literal
from unicodedata import normalize

from hf_wordpair.formats.characters import excerpt, printable
from hf_wordpair.metrics import score
from hf_wordpair.modeling.records import Record
from hf_wordpair.splits import text_key
from hf_wordpair.tokenization.words import split_words

from .overlaps import overlaps

Splits = Mapping[str, Sequence[Record]]
Kind = Literal["entities", "relations"]
Grid = list[list[str]]

KINDS: dict[Kind, str] = {"entities": "entity", "relations": "relation"}
RARE_BELOW = 10
LABELS_LISTED = 8


def summarize(splits: Splits) -> str:
    """Return each split's size and the warnings: the short form of `hf-wordpair check`."""
    return _render(splits, _sizes(splits))


def describe(splits: Splits) -> str:
    """Return the summary, with lengths, nesting, the best reachable score and the count of each label."""
    table = _sizes(splits) + _shapes(splits) + _ceilings(splits)
    for kind, noun in KINDS.items():
        counts = [_label_counts(records, kind) for records in splits.values()]
        if labels := sum(counts, Counter()).most_common():
            table += [[""], [f"{noun} labels"]]
            table += [[f"  {printable(label)}", *(f"{count[label]:,}" for count in counts)] for label, _ in labels]
    return _render(splits, table)


def _render(splits: Splits, table: Grid) -> str:
    table = [["", *map(printable, splits)], *table]
    widths = [max(len(row[column]) for row in table if column < len(row)) for column in range(len(splits) + 1)]
    lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in table]
    warnings = [f"warning: {printable(warning)}" for warning in (*_label_warnings(splits), *_text_warnings(splits))]
    return "\n".join([*lines, "", *warnings]).rstrip()


def _label_counts(records: Sequence[Record], kind: Kind) -> Counter[str]:
    return Counter(item["label"] for record in records for item in record[kind])


def _sizes(splits: Splits) -> Grid:
    table = [["texts"], ["texts with no entity"], ["entities"], ["relations"]]
    for records in splits.values():
        empty = sum(not record["entities"] for record in records)
        totals = [_label_counts(records, kind).total() for kind in KINDS]
        for row, count in zip(table, [len(records), empty, *totals], strict=True):
            row.append(f"{count:,}")
    return table


def _shapes(splits: Splits) -> Grid:
    table = [["words in a text (median / most)"], ["words in an entity (median / most)"]]
    table += [["entities inside another"], ["entities that cross another"], ["further labels on a span"]]
    for records in splits.values():
        texts = [record["text"] for record in records]
        mentions = [record["text"][e["start"] : e["end"]] for record in records for e in record["entities"]]
        kinds = Counter(kind for record in records for kind in overlaps(record["entities"]))
        cells = [_lengths(texts), _lengths(mentions), *(f"{kinds[kind]:,}" for kind in ("inside", "cross", "same"))]
        for row, cell in zip(table, cells, strict=True):
            row.append(cell)
    return table


def _ceilings(splits: Splits) -> Grid:
    from .ceiling import best_reachable  # imports torch, which the short form does without

    table = [["  entities"], ["  relations (strict)"]]
    for records in splits.values():
        scores = score(records, best_reachable(records)) if any(record["entities"] for record in records) else {}
        for row, kind, measure in zip(table, KINDS, ("entities", "relations_strict"), strict=True):
            has_gold = any(record[kind] for record in records)
            # Rounded down, so that 100.0 means that nothing is out of reach.
            row.append(f"{floor(1000 * scores[measure]['micro']['f1']) / 10:.1f}" if has_gold else "-")
    return [[""], ["best F1 within the model's reach"], *table]


def _lengths(texts: list[str]) -> str:
    lengths = [len(split_words(text)) for text in texts] or [0]
    return f"{median_low(lengths):,} / {max(lengths):,}"


def _listing(counts: Mapping[str, int]) -> str:
    listed = [f"{excerpt(label)} ({count:,})" for label, count in sorted(counts.items())]
    more = f" and {len(listed) - LABELS_LISTED} more" if len(listed) > LABELS_LISTED else ""
    return ", ".join(listed[:LABELS_LISTED]) + more


def _label_warnings(splits: Splits) -> Iterator[str]:
    training = "train" if "train" in splits else next(iter(splits), "")
    for kind, noun in KINDS.items():
        counts = {name: _label_counts(records, kind) for name, records in splits.items()}
        spellings: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for label, count in sum(counts.values(), Counter()).items():
            spellings[re.sub(r"[\s_-]", "", normalize("NFKC", label).casefold())][label] = count
        for variants in spellings.values():
            if len(variants) > 1:
                yield f"{noun} labels that differ only in case or spacing are learned apart: {_listing(variants)}"
        known = counts.get(training, Counter())
        if rare := {label: count for label, count in known.items() if count < RARE_BELOW}:
            yield f"rare {noun} labels, with fewer than {RARE_BELOW} examples in {training}: {_listing(rare)}"
        for name, found in counts.items():
            if unseen := {label: count for label, count in found.items() if label not in known}:
                yield f"{noun} labels in {name} that are missing from {training} cannot be learned: {_listing(unseen)}"


def _answer(record: Record) -> tuple[frozenset[tuple[int, int, str]], frozenset[tuple[int, int, str]]]:
    entities = frozenset((entity["start"], entity["end"], entity["label"]) for entity in record["entities"])
    return entities, frozenset((link["head"], link["tail"], link["label"]) for link in record["relations"])


def _text_warnings(splits: Splits) -> Iterator[str]:
    texts = {name: {text_key(record): record["text"] for record in records} for name, records in splits.items()}
    for first, second in combinations(texts, 2):
        if shared := [text for key, text in texts[second].items() if key and key in texts[first]]:
            yield (
                f"{len(shared):,} text(s) are in both {first} and {second}, which flatters the score, "
                f"such as {excerpt(shared[0])}"
            )
    for name, records in splits.items():
        answers = defaultdict(set)
        for record in records:
            answers[record["text"]].add(_answer(record))
        if disputed := [text for text, found in answers.items() if len(found) > 1]:
            yield f"{len(disputed):,} text(s) in {name} are repeated with other labels, such as {excerpt(disputed[0])}"
