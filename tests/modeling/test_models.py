import pytest
import torch
from tiny import RECORDS, record
from transformers import AutoModel

from hf_wordpair import ExtractionPipeline, WordPairConfig, WordPairDataCollator, WordPairForJointExtraction, build
from hf_wordpair.training.examples import WindowDataset

VARIANTS = [
    *({}, {"depth": 1}, {"table": "single"}),
    *(
        {"architecture": "mrc"},
        {"architecture": "mrc", "one_pass": False},
        {"architecture": "mrc", "span_terms": "mean"},
    ),
]
LONG = "Mara Voss runs Zentrix and " * 12 + "Quill"


@pytest.fixture(params=VARIANTS, ids=str)
def settings(request):
    return request.param


def losses(model, tokenizer, *batches):
    for records in batches:
        windows = WindowDataset([*records, RECORDS[0]], tokenizer, model.config)
        yield model(**WordPairDataCollator(tokenizer, model.config)([windows[n] for n in range(len(records))])).loss


def test_padding_changes_neither_loss_nor_gradient(encoder, settings):
    model, tokenizer = build(encoder, RECORDS, **settings)
    records = [RECORDS[0], record(LONG), record("[Oslo|Place]"), RECORDS[-3]]
    together, *alone = losses(model.eval(), tokenizer, records, *([each] for each in records))
    weights = list(model.parameters())
    for one, other in zip(*(torch.autograd.grad(loss, weights) for loss in (together, sum(alone) / 4)), strict=True):
        torch.testing.assert_close(one, other, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("data", [RECORDS, [record("[Oslo|Place]")]], ids=["relations", "entities only"])
def test_a_one_word_batch_with_no_entity_has_a_finite_gradient_for_every_weight(encoder, settings, data):
    model, tokenizer = build(encoder, data, **settings)
    windows = WindowDataset([record("Rain"), *data], tokenizer, model.config)
    model(**WordPairDataCollator(tokenizer, model.config)([windows[0]])).loss.backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters())


def test_the_model_takes_what_the_tokenizer_gives(encoder, settings):
    model, tokenizer = build(encoder, RECORDS, **settings)
    for texts in (["Mara Voss runs Norvia Labs.", ""], [""]):
        logits = model(**tokenizer(texts, padding=True, return_tensors="pt")).logits
        assert len(logits) == len(texts)
        assert logits.isfinite().all()


def test_building_keeps_the_pretrained_weights_and_starts_markers_from_their_meaning(encoder):
    model, tokenizer = build(encoder, RECORDS, descriptions={"Place": "Oslo Lima"}, table="single")
    pretrained = AutoModel.from_pretrained(encoder).state_dict()
    assert all(torch.equal(weight, pretrained[name]) for name, weight in model.encoder.state_dict().items())
    vectors = pretrained["embeddings.word_embeddings.weight"][tokenizer.convert_tokens_to_ids(["Oslo", "Lima"])]
    torch.testing.assert_close(model.markers.entities[model.config.entity_labels.index("Place")], vectors.mean(0))


def test_by_default_labels_take_no_room_in_the_encoder(encoder):
    many = [record(f"[Oslo|Label{n}]") for n in range(300)]
    assert build(encoder, many)[1].room == build(encoder, RECORDS)[1].room
    with pytest.raises(ValueError, match="300 labels leave no room"):
        build(encoder, many, table="single")


def test_a_tokenizer_made_for_another_table_is_refused(encoder):
    with pytest.raises(ValueError, match="made for another table"):
        ExtractionPipeline(build(encoder, RECORDS, table="single")[0], build(encoder, RECORDS)[1])


def test_a_config_made_from_a_live_encoder_leaves_that_encoder_alone(encoder):
    live = AutoModel.from_pretrained(encoder)
    before = live.config._attn_implementation
    model = WordPairForJointExtraction(WordPairConfig(encoder_config=live.config, entity_labels=["Org"]))
    assert live.config._attn_implementation == before
    assert all(weight.isfinite().all() and (weight.abs() < 10).all() for weight in model.parameters())
