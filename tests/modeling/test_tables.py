import random
from pathlib import Path

import pytest
import torch
from tiny import found, record

from hf_wordpair import WordPairConfig, read_records
from hf_wordpair.data.ceiling import best_reachable
from hf_wordpair.metrics import score
from hf_wordpair.modeling.decoding import Decoder
from hf_wordpair.modeling.documents import merge_entities
from hf_wordpair.modeling.tables import MASKED, Findings, Span

DATA = Path(__file__).parents[3] / "shared" / "data"
HARD_CASES = [
    record("[Mara|Person] founded and runs [Zentrix|Org].", (0, "founded", 1), (0, "works_for", 1)),
    record("[Halden|Org+Place] hired [Tomas|Person].", (2, "works_for", 0)),
    record("[Mara|Person] married [Tomas|Person].", (0, "spouse", 1), (1, "spouse", 0)),
    record("The [[Oslo|Org] [Harbour Trust|Org]|Org] grew."),
    record("[青川公司|Org]位于[上海|Place]", (0, "based_in", 1)),
    record("[Zentrix|Org] \u200b bought [Norvia|Org]", (0, "owns", 1)),
    record(f"It is [{' '.join(['long'] * 120)}|Org]."),
]


def test_the_default_table_holds_the_hard_cases():
    assert list(map(found, best_reachable(HARD_CASES))) == list(map(found, HARD_CASES))


@pytest.mark.parametrize("seed", range(50))
def test_flat_gold_in_long_documents_comes_back_from_its_windows(seed):
    generator = random.Random(seed)
    parts, relations = [], set()
    for sentence in range(generator.randint(1, 40)):
        head, tail = (f"[{' '.join(['Name'] * generator.randint(1, 3))}|{generator.choice('AB')}]" for _ in "ht")
        parts.append(f"{head} {'and ' * generator.randint(1, 20)}{tail}.")
        partner = generator.randint(max(2 * sentence - 2, 0), 2 * sentence)
        relations.add((2 * sentence + 1, generator.choice("rs"), partner))
    gold = [record(" ".join(parts), *sorted(relations))] * 3  # so that nothing is taken for a slip
    scores = score(gold, best_reachable(gold))
    assert scores["entities"]["micro"]["f1"] == scores["relations_strict"]["micro"]["f1"] == 1


@pytest.mark.skipif(not DATA.is_dir(), reason="needs the benchmark corpora")
@pytest.mark.parametrize("table", ["channels", "single"])
@pytest.mark.parametrize("corpus", ["conll04/conll04_test.json", "scierc/test.json", "ade/ade_split_0_test.json"])
def test_gold_of_the_benchmarks_comes_back_from_either_table(corpus, table):
    gold = read_records(DATA / corpus)
    scores = score(gold, best_reachable(gold, table=table))
    assert min(scores[part]["micro"]["f1"] for part in ("entities", "relations_strict")) >= 0.995


def decode(cells, flat=None, **settings):
    """Decode a table over five words, with channels for the entities A and B, then two for the relation r."""
    logits = torch.full((1, 4, 5, 5), MASKED)
    for cell, logit in cells.items():
        logits[0][cell] = logit
    config = WordPairConfig(entity_labels=["A", "B"], relation_labels=["r"], **settings)
    spans, links = Decoder(config, flat=flat)(logits)[0]
    return [span[:3] for span in spans], [link[:2] for link in links]


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ({"overlap": "none", "multi_label": False}, [(0, 2, 0)]),
        ({"overlap": "none", "multi_label": True}, [(0, 2, 0), (0, 2, 1)]),
        ({"overlap": "nested", "multi_label": False}, [(0, 2, 0), (1, 1, 0)]),
        ({"overlap": "any", "multi_label": False}, [(0, 2, 0), (1, 1, 0), (2, 3, 0)]),
        ({"overlap": "any", "flat": True}, [(0, 2, 0)]),
        ({"overlap": "none", "multi_label": False, "flat": False}, [(0, 2, 0), (1, 1, 0)]),
    ],
)
def test_the_best_spans_that_may_stand_together_are_kept(settings, kept):
    assert decode({(0, 0, 2): 4, (1, 0, 2): 3, (0, 1, 1): 2, (0, 2, 3): 1}, **settings)[0] == kept


@pytest.mark.parametrize(
    ("settings", "links"),
    [
        ({}, [(0, 1), (1, 0)]),
        ({"relation_arguments": {"r": [["B", "A"]]}}, [(1, 0)]),
        ({"relation_arguments": {"r": [["B", "A"]]}, "symmetric_relations": ["r"]}, [(0, 1)]),
    ],
)
def test_a_relation_joins_only_the_labels_it_may_and_a_symmetric_one_comes_once(settings, links):
    both_ways = {(channel, *cell): 3 for channel in (2, 3) for cell in ((0, 4), (4, 0))}
    assert decode({(0, 0, 0): 3, (1, 4, 4): 3, **both_ways}, **settings)[1] == links


def test_the_limit_on_one_window_does_not_apply_to_entities_that_overlap_from_window_to_window():
    config = WordPairConfig(entity_labels=["A"], overlap="none")
    windows = [[(at, at + 1), (at + 1, at + 2)] for at in range(2000)]
    findings = [Findings([Span(0, 1, 0, 0.9)], []) for _ in windows]
    entities, _ = merge_entities("x" * 2001, windows, findings, config.entity_labels, Decoder(config))
    assert [entity["start"] for entity in entities] == list(range(0, 2000, 2))
