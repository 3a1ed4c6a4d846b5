import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import numpy as np
import pytest
import torch
from datasets import Dataset
from tiny import RECORDS, found, make_trainer, record
from transformers import AutoModel, pipeline
from transformers.pipelines.pt_utils import KeyDataset
from transformers.utils import ModelOutput

import hf_wordpair
from hf_wordpair.modeling.decoding import Decoder
from hf_wordpair.modeling.tables import MASKED

SENTENCE = "Mara Voss runs Zentrix."
ANSWER = ([("Mara Voss", "Person"), ("Zentrix", "Org")], [("Mara Voss", "works_for", "Zentrix")])
TEXTS = [each["text"] for each in RECORDS]


def scores_of(result):
    return [each["score"] for each in result["entities"] + result["relations"]]


def test_a_text_gives_a_plain_record(extract):
    result = json.loads(json.dumps(extract(SENTENCE)))
    assert found(result) == ANSWER
    assert list(result["entities"][0]) == ["start", "end", "label", "text", "score"]


def test_a_list_gives_one_record_for_each_text(extract):
    assert [len(each["entities"]) for each in extract([SENTENCE, "", " \n", SENTENCE])] == [2, 0, 0, 2]
    assert extract([]) == []
    assert len(extract(("Zentrix", "Norvia"))) == 2


def test_a_generator_is_read_lazily(extract):
    results = extract({"id": number, "text": SENTENCE} for number in count())
    assert [each["id"] for each in islice(results, 50)] == list(range(50))


def test_rows_keep_their_other_keys_and_are_not_changed(extract):
    row = {"text": SENTENCE, "source": "a", "entities": []}
    dataset = Dataset.from_list([row])
    assert found(extract(KeyDataset(dataset, "text"))[0]) == ANSWER
    for result in (extract(row), extract(dataset)[0], extract(dataset.to_pandas())[0]):
        assert (result["source"], found(result)) == ("a", ANSWER)
    assert row["entities"] == []


@pytest.mark.parametrize("bad", [None, 3, b"Oslo", [None], [["Mara", "Voss"]], {"sentence": "Oslo"}])
def test_what_is_not_a_text_is_refused(extract, bad):
    with pytest.raises(ValueError, match="Expected a text"):
        extract(bad)


def test_company_in_a_batch_changes_nothing(either_checkpoint):
    extract = hf_wordpair.load(either_checkpoint, precision="float32")
    alone, long = extract(SENTENCE), "rained and " * 100
    for result in (extract([SENTENCE, long])[0], extract([long, "Oslo", SENTENCE])[2]):
        assert found(result) == found(alone)
        assert scores_of(result) == pytest.approx(scores_of(alone), abs=1e-4)


def test_lower_precision_gives_the_same_answers_and_leaves_the_model_alone(either_checkpoint):
    extract = hf_wordpair.load(either_checkpoint)
    answers = [list(map(found, extract(TEXTS, precision=each))) for each in ("bfloat16", "auto", "float32")]
    assert answers[0] == answers[1] == answers[2]
    assert extract.model.dtype == torch.float32


def test_threads_and_pickled_copies_give_what_one_thread_gives(checkpoint):
    extract = hf_wordpair.load(checkpoint)
    with ThreadPoolExecutor(8) as threads:
        shared = list(threads.map(extract, TEXTS))
    assert shared == list(map(extract, TEXTS)) == list(map(pickle.loads(pickle.dumps(extract)), TEXTS))


def test_the_end_of_a_long_document_is_found_once_at_its_offsets(either_checkpoint):
    result = hf_wordpair.load(either_checkpoint)("It rained. " * 500 + SENTENCE)
    assert [(entity["start"], entity["end"]) for entity in result["entities"]] == [(5500, 5509), (5515, 5522)]


def test_a_relation_points_at_the_right_mention(extract):
    result = extract(f"Mara Voss visited Oslo. {SENTENCE}")
    (relation,) = result["relations"]
    assert result["entities"][relation["head"]]["start"] == 24


class Lookup(torch.nn.Module):
    """Finds "Mara Voss", and less surely either half alone, as a model does at the edge of a window."""

    def __init__(self, tokenizer):
        super().__init__()
        self.ids = tokenizer.convert_tokens_to_ids(["Mara", "Voss"])

    def forward(self, input_ids, word_index, **_):
        logits = torch.full((len(input_ids), 7, *[int(word_index.max()) + 1] * 2), MASKED)
        for row, (ids, words) in enumerate(zip(input_ids.tolist(), word_index.tolist(), strict=True)):
            if seen := [word for token, word in zip(ids, words, strict=True) if token in self.ids]:
                logits[row, 1, seen[0], seen[-1]] = len(seen)
        return ModelOutput(logits=logits)


def test_an_entity_slid_across_the_seams_is_found_once_and_whole(checkpoint):
    extract = hf_wordpair.load(checkpoint, precision="float32")
    extract.make_network = lambda _: Lookup(extract.tokenizer)
    for before, result in enumerate(extract("in " * n + "Mara Voss" + " in" * (200 - n) for n in range(201))):
        assert [(entity["start"], entity["text"]) for entity in result["entities"]] == [(3 * before, "Mara Voss")]


def test_every_entity_is_the_slice_at_its_offsets_in_any_unicode(either_checkpoint):
    generator = random.Random(0)
    parts = [
        "Mara Voss",
        "Oslo",
        " runs ",
        " ",
        ". ",
        "\r\n",
        "\u200b",
        "\u0301",
        "🚀",
        "İ",
        "ﬁ",
        "上海",
        "\ud83d",
        "\0",
    ]
    texts = [
        "".join(generator.choice([*parts, chr(generator.randrange(0x110000))]) for _ in range(generator.randrange(150)))
        for _ in range(100)
    ]
    results = hf_wordpair.load(either_checkpoint)(texts, threshold=0.2)
    assert sum(len(result["entities"]) for result in results) > 100
    for text, result in zip(texts, results, strict=True):
        keys = [(entity["start"], entity["end"], entity["label"]) for entity in result["entities"]]
        assert keys == sorted(set(keys))
        assert result["text"] == text
        assert all(entity["text"] == text[entity["start"] : entity["end"]] for entity in result["entities"])


def test_text_with_no_space_or_stop_is_read_to_its_end(extract):
    (windows,) = extract.tokenizer.split_windows(["x" * 100_000])
    assert windows[-1].offsets[-1][1] == 100_000
    assert len(extract("x" * 100_000)["text"]) == 100_000


def test_limits_are_refused_by_name(checkpoint):
    extract = hf_wordpair.ExtractionPipeline(*hf_wordpair.build(checkpoint, RECORDS, window_words=128))
    with pytest.raises(ValueError, match="over the limit of 20,000,000"):
        extract("x" * 20_000_001)
    with pytest.raises(ValueError, match=r"which is the limit\. Raise the threshold"):
        extract("Oslo " * 400, threshold=0)


@pytest.mark.parametrize(
    ("options", "answer"),
    [
        ({"threshold": 1}, ([], [])),
        ({"threshold": {"works_for": 1}}, (ANSWER[0], [])),
        ({"threshold": {"Org": 1}}, (ANSWER[0][:1], [])),
        ({"labels": "Org"}, (ANSWER[0][1:], [])),
        ({"labels": ["Org", "Person"]}, ANSWER),
        ({"labels": ["based_in"]}, (ANSWER[0], [])),
        ({"labels": ["Person", "works_for"]}, ANSWER),
        ({"labels": ["Person", "based_in"]}, (ANSWER[0][:1], [])),
        ({"batch_size": 1}, ANSWER),
    ],
)
def test_thresholds_and_labels_narrow_the_answer(extract, options, answer):
    assert found(extract(SENTENCE, **options)) == answer


@pytest.mark.parametrize(
    "options", [{"labels": ["org"]}, {"threshold": {"org": 0.5}}, {"threshold": 50}, {"precision": "fp8"}]
)
def test_a_mistyped_option_is_refused(extract, options):
    with pytest.raises(ValueError, match=r"org|50|fp8"):
        extract(SENTENCE, **options)


def test_nested_entities_can_be_made_flat(extract):
    assert [len(extract("The Oslo Trust grew.", flat=flat)["entities"]) for flat in (None, True)] == [2, 1]


def test_relations_are_found_between_given_entities(extract):
    given = record("It [rained|Place]. [Mara Voss|Person] runs [Zent|Org]rix.")
    result = extract({**given, "entities": given["entities"][::-1]}, given_entities=True)
    assert result["entities"] == given["entities"]
    assert found(result)[1] == [("Mara Voss", "works_for", "Zent")]


def test_a_given_entity_may_take_in_marks_that_the_encoder_does_not_see(extract):
    given = record("[**Mara Voss**|Person] runs[ Zentrix |Org]")
    assert found(extract(given, given_entities=True))[1] == [("**Mara Voss**", "works_for", " Zentrix ")]


@pytest.mark.parametrize(
    "text", ["- Mara Voss runs Zentrix\n- Oslo", "# Oslo\n> **Mara Voss** runs\r\n> [Zentrix](a.org)."]
)
def test_the_layout_changes_no_answer(extract, text):
    result = extract(text)
    (relation,) = result["relations"]
    head, tail = (result["entities"][relation[end]] for end in ("head", "tail"))
    assert (head["start"], head["end"], tail["text"]) == (text.index("Mara"), text.index("Voss") + 4, "Zentrix")


@pytest.mark.parametrize("change", [{"end": 99}, {"label": "City"}, {"text": "Lima"}, {"start": None}])
def test_a_given_entity_that_cannot_be_right_is_refused(extract, change):
    with pytest.raises(ValueError, match="The entity"):
        extract({"text": "Oslo", "entities": [{"start": 0, "end": 4, "label": "Place", **change}]}, given_entities=True)


def test_a_tokenizer_from_another_checkpoint_is_refused(extract, mrc_checkpoint):
    with pytest.raises(ValueError, match="relation_labels differ"):
        hf_wordpair.ExtractionPipeline(extract.model, hf_wordpair.load(mrc_checkpoint).tokenizer)


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.head.entities.bias.data.fill_(-99),
        lambda model: model.head.entities.bias.detach().fill_(-99),
        lambda model: setattr(model.head.entities, "bias", torch.nn.Parameter(torch.full([3], -99.0))),
    ],
    ids=["through data", "in place", "replaced"],
)
@pytest.mark.parametrize("precision", ["auto", "bfloat16", "float32"])
def test_a_pipeline_follows_its_models_weights(checkpoint, precision, change):
    extract = hf_wordpair.load(checkpoint, precision=precision)
    stream = extract(SENTENCE for _ in range(100))
    assert found(extract(SENTENCE)) == found(next(stream)) == ANSWER
    change(extract.model)
    assert extract(SENTENCE)["entities"] == list(stream)[-1]["entities"] == []


def test_a_pipeline_made_before_training_answers_as_the_trained_model(encoder, tmp_path):
    trainer = make_trainer(encoder, tmp_path)
    extract = hf_wordpair.ExtractionPipeline(trainer.model, trainer.processing_class, precision="bfloat16")
    assert found(extract(SENTENCE)) != ANSWER
    trainer.train()
    assert found(extract(SENTENCE)) == ANSWER


def test_a_dtype_is_the_precision(checkpoint, extract, monkeypatch):
    monkeypatch.setattr("hf_wordpair.modeling.precision.has_native_bfloat16", lambda _: True)
    model, tokenizer = AutoModel.from_pretrained(checkpoint, dtype=torch.float32), extract.tokenizer
    for asked in (
        hf_wordpair.load(checkpoint, dtype=torch.float32),
        hf_wordpair.ExtractionPipeline(model, tokenizer),
        pipeline(model=str(checkpoint), trust_remote_code=True, dtype="float32"),
    ):
        assert asked(TEXTS) == extract(TEXTS) != hf_wordpair.load(checkpoint)(TEXTS)


def test_numpy_numbers_are_numbers(extract):
    options = {"threshold": np.float32(0.5), "batch_size": np.int64(2), "labels": np.array(["Org", "Person"])}
    assert found(extract(SENTENCE, **options)) == found(extract(SENTENCE, threshold={"Org": np.float16(0.5)})) == ANSWER
    (result,) = extract(Dataset.from_list(RECORDS[1:2]).to_pandas(), given_entities=True)
    assert found(json.loads(json.dumps(result))) == ANSWER


def test_the_next_chunk_is_tokenized_before_a_table_is_asked_for(checkpoint, monkeypatch):
    extract, events = hf_wordpair.load(checkpoint, precision="float32"), []
    expected = extract(TEXTS[:3])
    monkeypatch.setattr("hf_wordpair.modeling.pipeline_extraction.CHUNK_TEXTS", 1)

    def noting(owner, name):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args, **kwargs: events.append(name) or original(*args, **kwargs))

    noting(extract, "preprocess")
    noting(extract.network("float32"), "forward")
    noting(Decoder, "__call__")
    assert list(map(found, extract(TEXTS[:3]))) == list(map(found, expected))
    assert events[:4] == ["preprocess", "forward", "preprocess", "__call__"]
