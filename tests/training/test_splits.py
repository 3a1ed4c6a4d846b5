import os
import random
import subprocess
import sys
from collections import Counter

import pytest
from tiny import record

from hf_wordpair.data.known_texts import KnownTexts
from hf_wordpair.splits import cut_folds, hold_out


def sentence(n, label="Org", **keys):
    return record(f"[Mara {n}|Person] runs [Norvia|{label}].", (0, "runs", 1)) | keys


def sentences(count, documents=None):
    return [sentence(n, id=n, **({"document": f"d{n % documents}"} if documents else {})) for n in range(count)]


def document(numbers):
    marked = " ".join(f"[Mara {n}|Person] runs [Norvia|Org]." for n in numbers)
    return record(marked, *((2 * at, "runs", 2 * at + 1) for at in range(len(numbers))))


def facts(records):
    return Counter(
        tuple(
            each["text"][slice(*(each["entities"][link[end]][at] for at in ("start", "end")))]
            for end in ("head", "tail")
        )
        for each in records
        for link in each["relations"]
    )


@pytest.mark.parametrize("seed", range(10))
def test_documents_and_copies_of_a_text_stay_on_one_side(seed):
    records = sentences(100, 20) + [sentence(n, id=100 + n) | {"text": f"MARA {n} RUNS NORVIA."} for n in range(20)]
    train, validation = hold_out(records, 0.2, seed)
    assert 14 <= len(validation) <= 34
    assert sorted(train + validation, key=lambda each: each["id"]) == records
    assert not {each["id"] % 20 for each in train} & {each["id"] % 20 for each in validation}


@pytest.mark.parametrize("seed", range(10))
def test_a_text_keeps_its_side_as_data_is_added_and_reordered(seed):
    grown = sentences(412)
    random.Random(seed).shuffle(grown)
    before, after = ({each["id"] for each in hold_out(data, 0.1, seed)[1]} for data in (sentences(400), grown))
    assert before == {number for number in after if number < 400}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("sizes", [[200], [5, 200], [70, 70, 70], [200] + [1] * 8])
def test_a_tenth_of_the_labels_is_held_out_however_long_the_documents(sizes, seed):
    numbers = iter(range(1000))
    records = [document([next(numbers) for _ in range(size)]) for size in sizes]
    train, validation = hold_out(records, 0.1, seed)
    assert 0.06 <= facts(validation).total() / sum(sizes) <= 0.14
    assert facts(train) + facts(validation) == facts(records)
    assert len(validation) <= len(sizes) + 1  # in stretches, not in scattered sentences
    assert not any(map(KnownTexts(train).touches, validation))


def test_no_cut_goes_through_a_relation():
    whole = document(range(40))
    whole["relations"] += [{"head": at, "tail": at + 5, "label": "knows"} for at in range(0, 72, 8)]
    train, validation = hold_out([whole], 0.2, 0)
    assert validation and facts(train) + facts(validation) == facts([whole])


@pytest.mark.parametrize("seed", range(30))
def test_no_label_is_held_out_whole(seed):
    rare = [sentence(100 + n, "Money", document="prices") for n in range(8)] + [sentence(200, "Date")]
    validation = hold_out(sentences(100) + rare, 0.1, seed)[1]
    assert {entity["label"] for each in validation for entity in each["entities"]} == {"Person", "Org"}


def test_only_unseen_texts_are_held_out_and_at_most_half_of_the_new_ones():
    validation = hold_out(sentences(312), 0.1, 0, must_train=lambda each: each["id"] < 300)[1]
    assert 4 <= len(validation) <= 8 and all(each["id"] >= 300 for each in validation)


def test_what_was_held_out_stays_so_under_another_seed():
    earlier = hold_out(sentences(100), 0.1, 1)[1]
    assert all(each in hold_out(sentences(130), 0.1, 2, was_held=earlier.__contains__)[1] for each in earlier)


@pytest.mark.parametrize("fraction", [0.01, 0.99])
def test_neither_side_is_empty(fraction):
    assert all(hold_out(sentences(6, 2), fraction, 0))


@pytest.mark.parametrize("records", [[], sentences(1), [sentence(0)] * 30, [sentence(0), record("It rained.")]])
def test_too_few_documents_is_an_error(records):
    with pytest.raises(ValueError, match="too few documents"):
        hold_out(records, 0.2, 0)


def test_the_seed_alone_decides():
    def held(seed, hash_seed):
        script = f"from hf_wordpair.splits import hold_out; print(hold_out({sentences(40, 20)}, 0.2, {seed})[1])"
        return subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": hash_seed})

    assert held(0, "1") == held(0, "2") != held(1, "1")


@pytest.mark.parametrize("records", [sentences(50), sentences(60, 12), [document(range(50))], sentences(50, 2)])
def test_folds_are_alike_in_size_and_hold_each_label_once(records):
    folds = cut_folds(records, 5, 0)
    assert sum((facts(validation) for _, validation in folds), Counter()) == facts(records)
    for train, validation in folds:
        assert facts(train) + facts(validation) == facts(records)
        assert 0.15 <= facts(validation).total() / facts(records).total() <= 0.25


def test_a_rare_label_is_spread_over_the_folds():
    folds = cut_folds(sentences(30) + [sentence(100 + n, "Money") for n in range(3)], 3, 0)
    assert [sum(each["entities"][1]["label"] == "Money" for each in held) for _, held in folds] == [1, 1, 1]


def test_more_folds_than_texts_is_an_error():
    with pytest.raises(ValueError, match="too few documents for 5 folds"):
        cut_folds(sentences(4), 5, 0)


def test_a_text_is_known_however_it_is_spaced_or_cut():
    known = KnownTexts([{"text": "Mara Voss runs Norvia Labs. It is in Oslo."}, {"text": "Tomas left, at last."}])
    seen = ["mara voss runs Norvia Labs .", "- It is in Oslo.\n- Tomas left , at last", "Tomas left, at last. Ah."]
    assert all({"text": text} in known for text in seen)
    mostly_new = {"text": "It is in Oslo. Nobody had expected that of it."}
    assert mostly_new not in known and known.touches(mostly_new)
