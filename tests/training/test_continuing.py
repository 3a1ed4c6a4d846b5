import pytest
from tiny import COMPANIES, PEOPLE, PLACES, RECORDS, found, record

import hf_wordpair

# Only the new labels are marked, although the texts also hold people and places.
NEW_DATA = [
    *(record(f"[{what}|Org] grew [Q{n}|Item].", (0, "makes", 1)) for n, what in enumerate(COMPANIES)),
    *(record(f"{who} runs [{what}|Org].") for who in PEOPLE for what in COMPANIES[:2]),
    *(record(f"[{what}|Org] is in {PLACES[0]}.") for what in COMPANIES),
]


def test_added_labels_come_last_and_change_no_answer(checkpoint):
    before = hf_wordpair.load(checkpoint)
    after = hf_wordpair.ExtractionPipeline(*hf_wordpair.build(checkpoint, NEW_DATA))
    assert after.model.config.entity_labels == [*before.model.config.entity_labels, "Item"]
    assert list(map(found, after(RECORDS))) == list(map(found, before(RECORDS)))


def test_training_on_new_labels_keeps_the_old_ones(either_checkpoint, tmp_path):
    model, tokenizer = hf_wordpair.build(either_checkpoint, NEW_DATA)
    args = hf_wordpair.ExtractionArguments(str(tmp_path), max_steps=200, save_strategy="no", eval_steps=200, bf16=False)
    trainer = hf_wordpair.ExtractionTrainer(
        model, args, processing_class=tokenizer, train_dataset=NEW_DATA, eval_dataset=NEW_DATA
    )
    trainer.train()
    assert trainer.evaluate()["eval_f1"] == 1
    assert trainer.score(RECORDS[:8])["entities"]["micro"]["f1"] == 1
    if model.config.relation_labels:
        assert trainer.score(RECORDS[:8])["relations_strict"]["micro"]["f1"] == 1


@pytest.mark.parametrize("change", [{"architecture": "mrc"}, {"depth": 3}])
def test_a_trained_models_shape_cannot_change(checkpoint, change):
    with pytest.raises(ValueError, match="cannot change"):
        hf_wordpair.build(checkpoint, NEW_DATA, **change)


def test_a_trained_models_span_terms_cannot_change(mrc_checkpoint):
    with pytest.raises(ValueError, match="cannot change"):
        hf_wordpair.build(mrc_checkpoint, NEW_DATA, span_terms="mean")
