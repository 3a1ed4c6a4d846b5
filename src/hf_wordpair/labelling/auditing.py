"""Find the labels that are likeliest wrong, by a model that has not trained on them and by the other labels."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple, cast

from hf_wordpair.formats.labelled.provenance import LABELLER_KEY
from hf_wordpair.metrics.examples import mistakes, words_of
from hf_wordpair.metrics.keys import EntityKey, RelationKey, entity_keys, relation_keys
from hf_wordpair.modeling.records import Record

from .tasks import FINDINGS_KEY

# What a model's mistake means if the model is right. Where it merely finds nothing, it nearly never is.
_ENTITY_KINDS = {"spurious": "missed entity", "wrong_label": "wrong type", "wrong_boundary": "wrong edges"}
_RELATION_KINDS = {"spurious": "missed relation", "reversed": "reversed relation", "wrong_label": "wrong relation"}
# Of the chance that a proposal leaves over, this share goes to the labels as they stand. A model often gets an edge
# wrong, and hardly ever a direction.
RIVALS_SHARES = {"wrong edges": 1.0, "missed entity": 0.7, "wrong type": 0.5, "wrong relation": 0.5}
RIVALS_SHARES |= {"missed relation": 0.3, "reversed relation": 0.05}
# A relation looks reversed if its types are joined the other way round so many times as often.
REVERSED_ODDS = 4

Joins = Counter[tuple[str, str, str]]  # how often a relation's label joins a head's and a tail's


class Finding(NamedTuple):
    score: float
    number: int  # of the record
    kind: str
    gold: Any  # a key, or None
    proposed: Any


def audit(gold: Sequence[Record], predicted: Sequence[Record], symmetric: Collection[str] = ()) -> list[Finding]:
    """Return the findings, likeliest first. `predicted` has the scored answers of models that never saw each text."""
    relations = [relation_keys(record, symmetric) for record in gold]
    joins = Counter(_join(key) for keys in relations for key in keys)
    joins.update({(label, tail, head): count for (label, head, tail), count in joins.items() if label in symmetric})
    findings: list[Finding] = []
    for number, (record, answer, keys) in enumerate(zip(gold, predicted, relations, strict=True)):
        own = [*_disputed(number, record, answer, symmetric, keys, joins), *_against_the_grain(number, keys, joins)]
        findings += {each.gold or each.proposed: each for each in sorted(own, key=attrgetter("score"))}.values()
    return sorted(findings, key=lambda finding: (-finding.score, finding.number))


def _join(key: RelationKey) -> tuple[str, str, str]:
    return key.label, key.head.label, key.tail.label


def _disputed(
    number: int,
    gold: Record,
    predicted: Record,
    symmetric: Collection[str],
    relations: Collection[RelationKey],
    joins: Joins,
) -> Iterator[Finding]:
    answers: Mapping[Any, Any] = {**entity_keys(predicted), **relation_keys(predicted, symmetric)}
    marked = entity_keys(gold)
    for verdict, labelled, proposed in mistakes(gold, predicted, symmetric):
        is_relation = isinstance(proposed, RelationKey)
        kind = (_RELATION_KINDS if is_relation else _ENTITY_KINDS).get(verdict)
        if kind is None or (isinstance(proposed, RelationKey) and not {proposed.head, proposed.tail} <= marked.keys()):
            continue  # a relation with a disputed end follows from that entity's finding
        chance = answers[proposed].get("score", 1.0)
        rival = (1 - chance) * RIVALS_SHARES[kind]
        if kind == "wrong type":
            rival *= _fit_of_type(labelled, proposed, relations, joins)
        yield Finding(round(chance / (chance + rival), 4), number, kind, labelled, proposed)


def _fit_of_type(labelled: Any, proposed: Any, relations: Collection[RelationKey], joins: Joins) -> float:
    """How much more usual an entity's relations are with its own type than with the proposed one."""
    own = [key for key in relations if labelled in (key.head, key.tail)]
    changed = [key._replace(**{"head" if key.head == labelled else "tail": proposed}) for key in own]
    now, then = (sum(joins[_join(key)] for key in keys) + 1 for keys in (own, changed))
    return math.sqrt(now / then)


def _against_the_grain(number: int, relations: Collection[RelationKey], joins: Joins) -> Iterator[Finding]:
    """These need no model, which may not have found the relation at all."""
    for key in relations:
        turned = key._replace(head=key.tail, tail=key.head)
        now, then = joins[_join(key)], joins[_join(turned)]
        if then >= REVERSED_ODDS * now and turned not in relations:
            yield Finding(round(then / (then + now), 4), number, "reversed relation", key, turned)


def describe(finding: Finding, record: Record) -> dict[str, Any]:
    def spelled(key: Any) -> str | None:
        return key and f"{key.label} {words_of(record, key)}"

    return {
        "id": record.get("id", finding.number + 1),
        "kind": finding.kind,
        "score": finding.score,
        "start": min(finding.proposed.spans)[0],
        "labelled": spelled(finding.gold),
        "proposed": spelled(finding.proposed),
    }


def with_fixes(gold: Sequence[Record], findings: Sequence[Finding], symmetric: Collection[str] = ()) -> list[Record]:
    """Return each record that has findings, in their order, labelled as they propose."""
    by_record = defaultdict(list)
    for finding in findings:
        by_record[finding.number].append(finding)
    return [_fixed(gold[number], own, symmetric) for number, own in by_record.items()]


def _fixed(record: Record, findings: Sequence[Finding], symmetric: Collection[str]) -> Record:
    replaced = {finding.gold: finding.proposed for finding in findings if finding.gold}
    scores = {finding.proposed: {"score": finding.score} for finding in findings}
    keys = [*entity_keys(record), *relation_keys(record, symmetric), *scores]
    fixed = list(dict.fromkeys(replaced.get(key, key) for key in keys))
    numbers = {key: at for at, key in enumerate(sorted(key for key in fixed if isinstance(key, EntityKey)))}
    entities = [
        {**key._asdict(), "text": record["text"][key.start : key.end], **scores.get(key, {})} for key in numbers
    ]
    relations = [
        {end: numbers[replaced.get(entity, entity)] for end, entity in (("head", key.head), ("tail", key.tail))}
        | {"label": key.label, **scores.get(key, {})}
        for key in fixed
        if isinstance(key, RelationKey)
    ]
    notes = {LABELLER_KEY: "audit", FINDINGS_KEY: [describe(finding, record) for finding in findings]}
    return cast(Record, {**record, "entities": entities, "relations": relations, **notes})
