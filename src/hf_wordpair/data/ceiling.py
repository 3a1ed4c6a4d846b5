"""The best that a model could do: gold, passed through its words, windows, table and decoder."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import torch

from hf_wordpair.modeling.configuration_extraction import ExtractionConfig
from hf_wordpair.modeling.configuration_wordpair import WordPairConfig
from hf_wordpair.modeling.decoding import Decoder
from hf_wordpair.modeling.documents import Offsets, merge_entities, merge_relations, place_record
from hf_wordpair.modeling.records import Record
from hf_wordpair.modeling.tables import MASKED
from hf_wordpair.tokenization.windows import plan_windows

from .reach import learn_text_rules, learn_window_shape
from .schema import learn_schema


def best_reachable(records: Sequence[Record], **settings: Any) -> list[Record]:
    """Return what a perfect word-pair model, trained on these records with these config settings, would find."""
    config = WordPairConfig(**learn_schema(records), **settings)
    rules = learn_text_rules(records)
    shape = learn_window_shape(records, rules)

    def windows(text: str) -> Iterator[Offsets]:
        """An encoder's own cuts inside words would add to these."""
        offsets, words, blocks = rules.split(text)
        for stretch in plan_windows(blocks, [1] * len(words), shape, shape.words):
            yield [
                part
                for (start, end), word in zip(offsets[stretch], words[stretch], strict=True)
                for part in pairwise([start, *(start + at for at in rules.inner_edges(word)), end])
            ]

    return read_back(records, (list(windows(record["text"])) for record in records), config)


def read_back(
    records: Sequence[Record], windows: Iterable[Sequence[Offsets]], config: ExtractionConfig
) -> list[Record]:
    """Write each record into the tables of its windows, and decode those."""
    decoder = Decoder(config, threshold=0.5)
    found: list[Record] = []
    for record, offsets in zip(records, windows, strict=True):
        findings = [
            decoder(torch.where(decoder.table.encode([gold], len(words)) > 0, -MASKED, MASKED))[0]
            if gold.spans
            else gold
            for gold, words in zip(place_record(record, offsets, config)[0], offsets, strict=True)
        ]
        entities, numbers = merge_entities(record["text"], offsets, findings, config.entity_labels, decoder)
        relations = merge_relations(offsets, findings, numbers, config.relation_labels)
        found.append({**record, "entities": entities, "relations": relations})
    return found
