"""How texts are split follows the gold, and is saved with the model."""

import random

import pytest
from tiny import PEOPLE, PLACES, RECORDS, found, make_trainer, record

import hf_wordpair
from hf_wordpair.data.ceiling import best_reachable
from hf_wordpair.data.reach import learn_text_rules, learn_window_shape

FRENCH = "Mara dirige Norvia ; elle habite Oslo."
PRE_SPLIT = [record(f"{who} , of Quill , is in [{at}.|Place]") for who in PEOPLE for at in PLACES]


def document(sentences, separator=" "):
    joined = {"text": "", "entities": [], "relations": []}
    for sentence in sentences:
        at, count = len(joined["text"]), len(joined["entities"])
        joined["entities"] += [
            each | {"start": each["start"] + at, "end": each["end"] + at} for each in sentence["entities"]
        ]
        joined["relations"] += [
            each | {"head": each["head"] + count, "tail": each["tail"] + count} for each in sentence["relations"]
        ]
        joined["text"] += sentence["text"] + separator
    return joined


def test_sentences_and_documents_give_the_same_training_windows(encoder, tmp_path):
    documents = [document(RECORDS[at : at + 8]) for at in range(0, len(RECORDS), 8)]
    sentences, whole = (make_trainer(encoder, tmp_path, records) for records in (RECORDS, documents))
    assert whole.processing_class.window_shape == sentences.processing_class.window_shape
    assert list(map(whole.windows.__getitem__, range(len(whole.windows)))) == list(
        map(sentences.windows.__getitem__, range(len(sentences.windows)))
    )


@pytest.mark.parametrize(("separator", "across_blocks"), [(" ", False), ("\n\n", True)])
def test_windows_grow_as_far_as_the_gold_reaches(separator, across_blocks):
    records = [record(f"[Quill|Org] grew.{separator}It is in [Lima|Place]. It rained.", (0, "based_in", 1))]
    shape = learn_window_shape(records, learn_text_rules(records))
    assert (shape.sentences, shape.shared_sentences, shape.across_blocks) == (2, 1, across_blocks)


@pytest.mark.parametrize(
    "marked",
    [
        "Mara Voss\n[12 Harbour Road\nPort Ebben\nNorway|Address]",
        "Mara Voss works for [Norvia\nLabs|Org].",
        "Write to [the site](https://[quill.org|Site]/a) or [**Mara**|Person].",
        "[김하나|Person]는 [부산|Place]에 산다.",
        "تعمل ليلى ب[القاهرة|Place]",
        "Die [Berlin|Place]reise und der Anti[kriegs|Topic]film.",
    ],
)
def test_gold_across_lines_in_marks_and_inside_words_is_within_reach(marked):
    gold = record(marked.replace("[the site]", "THE SITE"))
    gold["text"] = gold["text"].replace("THE SITE", "[a site]")
    assert found(best_reachable([gold])[0]) == found(gold)


@pytest.mark.parametrize("architecture", ["wordpair", "mrc"])
def test_an_ending_is_learned_and_left_out_of_the_entity(encoder, tmp_path, architecture):
    records = [
        record(f"[{who}|Person]{one} visited [{at}|Place]{other}.")
        for who in PEOPLE
        for at, (one, other) in zip(PLACES, [("", "ssa"), ("n", "sta"), ("lla", "")], strict=True)
    ]
    trainer = make_trainer(encoder, tmp_path, records, architecture=architecture, dropout=0.0)
    trainer.train()
    trainer.save_model()
    assert list(map(found, hf_wordpair.load(tmp_path)(records, precision="float32"))) == list(map(found, records))


def test_a_slip_changes_nothing():
    slips = [record("[Zent|Org]rix grew."), record("[**Quill**|Org] grew."), PRE_SPLIT[0]]
    assert learn_text_rules([*RECORDS, *slips]) == learn_text_rules(RECORDS)
    assert not learn_text_rules(RECORDS).splits_words


def test_stops_are_doubled_only_for_data_with_that_habit_and_only_by_their_own_sentence():
    plain, habitual = learn_text_rules(RECORDS), learn_text_rules(PRE_SPLIT)
    assert ".." not in plain.split(PRE_SPLIT[0]["text"]).words + habitual.split(FRENCH).words
    sentences = [PRE_SPLIT[0]["text"], "It rained, too.", FRENCH] * 3
    random.Random(0).shuffle(sentences)
    assert habitual.split(" ".join(sentences)).words == [
        word for each in sentences for word in habitual.split(each).words
    ]
    assert habitual.split(" ".join(sentences)).words.count("..") == 3


def test_the_rules_are_saved_and_carry_over_to_further_training(encoder, tmp_path):
    model, tokenizer = hf_wordpair.build(encoder, [*PRE_SPLIT, *[record("[Oslo|Place]ssa")] * 3])
    hf_wordpair.ExtractionPipeline(model, tokenizer).save_pretrained(tmp_path)
    rules = hf_wordpair.build(tmp_path, RECORDS)[1].rules
    assert (rules.doubles_bound_stops, rules.suffixes) == (True, ("ssa",))
