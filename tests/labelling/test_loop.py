"""Tasks, suggestions and findings, and the way from a pre-label to gold."""

import json
import random
import re
import shlex
from copy import deepcopy
from pathlib import Path

import pytest
from marked_records import marked, saved
from tiny import COMPANIES, PEOPLE, PLACES, RECORDS, found, record

from hf_wordpair import read_records
from hf_wordpair.cli import main
from hf_wordpair.data.known_texts import KnownTexts
from hf_wordpair.formats.labelled.label_studio_writer import read_project
from hf_wordpair.formats.labelled.provenance import is_model_labelled
from hf_wordpair.labelling.auditing import audit
from hf_wordpair.labelling.suggesting import suggest
from hf_wordpair.labelling.tasks import passages_of
from hf_wordpair.training.sides import History, fair_folds, hold_out_validation


def printed(capsys):
    return list(map(json.loads, capsys.readouterr().out.splitlines()))


def article(sentences):
    whole = record(
        " ".join(["[Mara|Person] runs [Quill|Org]."] * sentences),
        *((2 * n, "runs", 2 * n + 1) for n in range(sentences)),
    )
    for number, item in enumerate((*whole["entities"], *whole["relations"])):
        item["score"] = 0.4 if number == 3 else 0.9
    return whole | {"id": "a", "source_file": "a.txt"}


@pytest.mark.parametrize("seed", range(30))
def test_passages_are_short_and_lose_no_word_and_no_entity(seed):
    generator = random.Random(seed)
    parts = ["[Mara Voss|Person]", "runs", "It rained.", "\n\n- ", "上海" * 9, "x" * 70, "[The St. Oslo. Trust|Org]"]
    whole = record(" ".join(generator.choices(parts[: generator.randint(1, 7)], k=80)) + " [Oslo|Place]")
    whole["relations"] = [{"head": at, "tail": at + 1, "label": "r"} for at in range(len(whole["entities"]) - 1)]
    passages = passages_of(whole, 100)
    assert max(len(each["text"]) for each in passages) <= 200
    assert all(whole["text"].startswith(each["text"], each["source_start"]) for each in passages)
    assert "".join("".join(each["text"] for each in passages).split()) == "".join(whole["text"].split())
    quoted = [each["text"][entity["start"] : entity["end"]] for each in passages for entity in each["entities"]]
    assert quoted == [entity["text"] for entity in whole["entities"]]


def test_an_article_becomes_short_tasks_with_a_place_a_score_and_a_configuration(tmp_path):
    source, output = saved(tmp_path / "found.jsonl", article(200)), tmp_path / "tasks.json"
    assert main(["convert", source, "--to", "label_studio", "--output", str(output)]) == 0
    tasks = json.loads(output.read_text())
    assert [task["data"]["source_start"] for task in tasks] == list(range(0, 3400, 595))
    assert [task["predictions"][0]["score"] for task in tasks] == [0.4, *[0.9] * 5]
    assert sum(len(task["predictions"][0]["result"]) for task in tasks) == 600
    assert len({task["data"]["document"] for task in tasks}) == 1 and not any("annotations" in task for task in tasks)
    configuration = tmp_path / "tasks.labelling-config.xml"
    assert read_project(configuration).from_names == {"Org": "label", "Person": "label"}
    assert '<Relation value="runs" />' in configuration.read_text()


@pytest.mark.parametrize("tool", ["doccano", "brat"])
def test_a_prelabel_is_gold_only_once_it_is_changed_or_confirmed(tool, tmp_path):
    rows = [
        record(f"😀 [Mara|Per son] runs [Quill {n}|Org].".replace("Per son", "Pérson"), (0, "runs", 1)) for n in "12"
    ]
    source = saved(tmp_path / "first.jsonl", *(row | {"model_labelled": "patterns", "suggested": 1} for row in rows))
    output = tmp_path / ("tasks.jsonl" if tool == "doccano" else "tasks")
    assert main(["convert", source, "--to", tool, "--output", str(output)]) == 0
    edited = output if tool == "doccano" else output / "1.ann"
    edited.write_text(edited.read_text().replace("Org", "Place", 1))
    back = read_records(output, label_map={"runs": "leads"})
    assert [(is_model_labelled(each), bool(each["suggested"])) for each in back] == [(False, True), (True, True)]
    assert not any(map(is_model_labelled, read_records(output, confirmed=True)))


def test_a_models_labels_beside_peoples_are_not_held_out(extract):
    fresh = [record(f"[Oslo|Place] {n}") for n in range(2)]
    mixed = [fresh[0], fresh[1] | {"model_labelled": "llm"}]
    assert list(map(History(extract.model).must_train(mixed), mixed)) == [False, True]
    assert not History(extract.model).must_train(mixed[1:2])(mixed[1])


def tasks_of(documents, each, **keys):
    return [
        record(f"[Mara {document}|Person] wrote page {page}.") | {"document": document, **keys}
        for document in range(documents)
        for page in each
    ]


@pytest.mark.parametrize("documents", [1, 3, 30])
def test_suggested_tasks_of_the_same_documents_leave_the_hold_out_as_it_was(extract, documents):
    first, second = tasks_of(documents, range(20)), tasks_of(documents, range(20, 50), suggested=0.1)
    train, held = hold_out_validation(first, History(extract.model), 0)
    assert held and hold_out_validation(first + second, History(extract.model), 0) == (train + second, held)
    copy = held[0] | {"text": held[0]["text"] + " Yes.", "suggested": 0.1}
    assert held[0] not in hold_out_validation([*first, copy], History(extract.model), 0)[1]


def test_correcting_other_tasks_of_a_long_document_leaves_the_hold_out_as_it_was(extract):
    train, held = hold_out_validation(tasks := tasks_of(1, range(100)), History(extract.model), 0)
    corrected = [each | {"entities": []} if each in train[::8] else each for each in tasks]
    assert hold_out_validation(corrected, History(extract.model), 0)[1] == held


def test_a_text_that_is_made_of_trained_sentences_is_not_scored(extract):
    said = [f"[Mara {n}|Person] wrote a long letter to all of them." for n in range(100)]
    quoted = [record(f"{sentence} Yes.") for sentence in said[:50]]
    records, history = [*map(record, said), *quoted], History(extract.model)
    for train, scored in [hold_out_validation(records, history, 0), *fair_folds(records, history, 3, 0)]:
        assert scored and len(train) + len(scored) == len(records)
        assert not any(map(KnownTexts(train).__contains__, scored))


def test_a_baseline_answers_the_held_out_scraps_that_recur_in_suggested_texts(encoder, tmp_path, capsys):
    first = [*tasks_of(30, [0]), *(record(f"See page {n}.") for n in range(60))]
    second = [record(f"[Mara|Person] left. See page {n}.") | {"suggested": 0.1} for n in range(60)]
    files = saved(tmp_path / "labelled.jsonl", *first, *second), saved(tmp_path / "raw.jsonl", {"text": "Tomas left."})
    flags = f"--model_name_or_path {encoder} --max_steps 2 --bf16 false --output_dir {tmp_path}/model"
    assert main(["train", "--train_file", files[0], "--unlabelled_file", files[1], *flags.split()]) == 0
    assert "The gain on the validation data" in capsys.readouterr().out


def test_folds_score_the_random_tasks_and_train_on_the_suggested_ones_of_other_documents(extract):
    first, second = tasks_of(9, range(2)), tasks_of(9, range(2, 4), suggested=0.1)
    folds = fair_folds(first + second, History(extract.model), 3, 0)
    assert sorted(each["text"] for _, scored in folds for each in scored) == sorted(each["text"] for each in first)
    for train, scored in folds:
        held = {each["document"] for each in scored}
        assert train == [each for each in first + second if each["document"] not in held]


@pytest.mark.parametrize("documents", [1, 20])
def test_no_more_is_suggested_of_a_document_that_is_held_out_whole(encoder, tmp_path, capsys, documents):
    model = str(tmp_path / "model")
    labelled = saved(tmp_path / "labelled.jsonl", *tasks_of(documents, range(20 // documents + 1)))
    flags = f"--model_name_or_path {encoder} --max_steps 2 --bf16 false --train_file {labelled} --output_dir {model}"
    assert main(["train", *flags.split()]) == 0
    held = {each["document"] for each in read_records(f"{model}/private-held-out.jsonl")}
    pool = [{"text": f"{'new ' * n}words {chr(97 + n) * 3} here", "document": n} for n in range(documents)]
    capsys.readouterr()
    assert main(["suggest", model, saved(tmp_path / "pool.jsonl", *pool)]) == 0
    offered = {each["document"] for each in printed(capsys)}
    assert held and offered == ({0} if documents == 1 else set(range(documents)) - held)


class Scripted:
    """A model that takes each capitalised word for an entity, as surely as the word's table says."""

    def __init__(self, model, chances):
        self.model, self.chances = model, chances

    def __call__(self, passages, threshold):
        for passage in passages:
            entities = [(name, *self.chances[name]) for name in re.findall(r"[A-Z]\w+", passage["text"])]
            answer = marked(passage["text"], *entities)
            yield {
                **answer,
                "entities": [
                    each | {"text": name} for each, (name, *_) in zip(answer["entities"], entities, strict=True)
                ],
            }


def test_suggestions_are_uncertain_short_unlike_each_other_and_rare(extract):
    chances = {"Sure": ("A", 0.999), "Odd": ("A", 0.5), "New": ("A", 0.6), "Rare": ("B", 0.6), "Done": ("B", 0.5)}
    texts = [f"we met Sure on day {n} of it" for n in range(50)] + [f"so Odd won {n} games" for n in range(50)]
    texts += ["but Odd had lost once", "then New came in last", "and Rare went out again", "and Done is labelled"]
    texts += ["here New stands among " + "many other idle words " * 20]
    pool = [{"text": text} for text in texts]
    chosen = suggest(Scripted(extract.model, chances), pool, 3, KnownTexts([{"text": "And Done is labelled."}]))
    assert [re.search(r"[A-Z]\w+", each["text"])[0] for each in chosen] == ["Rare", "Odd", "New"]
    assert chosen[2]["text"] == "then New came in last"


def test_suggest_cuts_documents_and_leaves_out_what_the_model_was_trained_on(checkpoint, tmp_path, capsys):
    new = [f"{who} left {at} for {what}." for who, at, what in zip(PEOPLE, PLACES, COMPANIES, strict=False)]
    (tmp_path / "pool.txt").write_text(text := "\n\n".join([each["text"] for each in RECORDS] + new * 2))
    assert main(["suggest", str(checkpoint), str(tmp_path / "pool.txt"), "--task_characters", "25"]) == 0
    chosen = printed(capsys)
    assert sorted(each["text"].strip() for each in chosen) == sorted(new)
    assert all(text.startswith(each["text"], each["source_start"]) and each["source_file"] for each in chosen)
    assert all(is_model_labelled(each) and each["suggested"] for each in chosen) and any(
        each["entities"] for each in chosen
    )


def test_audit_ranks_each_kind_of_slip_with_its_fix_and_its_id(tmp_path, capsys):
    right = record("[Mara Voss|Person] runs [Quill|Org] well.", (0, "runs", 1))
    slips = {
        "missed entity": record("[Mara Voss|Person] runs Quill well."),
        "wrong type": record("[Mara Voss|Org] runs [Quill|Org] well.", (0, "runs", 1)),
        "wrong edges": record("[Mara|Person] Voss runs [Quill|Org] well.", (0, "runs", 1)),
        "missed relation": right | {"relations": []},
        "reversed relation": record("[Mara Voss|Person] runs [Quill|Org] well.", (1, "runs", 0)),
        "none": right,
    }
    answers = [deepcopy(right) | {"id": kind} for kind in slips]
    for answer, score in zip(answers, (0.999, 0.98, 0.95, 0.8, 0.3, 0.99), strict=True):
        for item in (*answer["entities"], *answer["relations"]):
            item["score"] = score
    gold = saved(tmp_path / "gold.jsonl", *(each | {"id": kind} for kind, each in slips.items()))
    assert main(["audit", gold, "--predictions", saved(tmp_path / "answers.jsonl", *answers)]) == 0
    records = printed(capsys)
    assert [(finding["id"], finding["kind"]) for each in records for finding in each["findings"]] == [
        (kind, kind) for kind in slips
    ][:5]
    assert [found(each) for each in records[1:]] == [found(right)] * 4 and all(map(is_model_labelled, records))
    assert records[1]["findings"][0]["proposed"] == "Person 'Mara Voss'"


def test_audit_finds_a_relation_that_runs_against_the_others_though_the_model_found_nothing():
    sentence = "[Mara Voss|Person] runs [Quill|Org]."
    usual, turned = record(sentence, (0, "runs", 1)), record(sentence, (1, "runs", 0))
    both_ways = record(sentence, (0, "runs", 1), (1, "runs", 0))

    def kinds(gold, symmetric=()):
        return [(each.number, each.kind) for each in audit(gold, [record(sentence)] * len(gold), symmetric)]

    assert kinds([turned, both_ways, *[usual] * 9]) == [(0, "reversed relation")]
    assert kinds([turned, usual, usual]) == kinds([turned, *[usual] * 9], ["runs"]) == []


def test_audit_doubts_a_type_more_if_its_relation_is_unusual_with_it():
    usual = record("[Mara Voss|Person] runs [Quill|Org].", (0, "runs", 1))
    odd = record("[Mara Voss|Org] runs [Quill|Org].", (0, "runs", 1))
    answers = deepcopy([odd, usual])
    for answer in answers:
        answer["entities"][0]["score"] = 0.7
    findings = audit([usual, odd, *[usual] * 9], [*answers, *[usual] * 9])
    assert [(each.number, each.kind) for each in findings] == [(1, "wrong type"), (0, "wrong type")]
    assert findings[0].score > 0.9 and findings[1].score < 0.7


def test_the_manuals_walk_runs(encoder, tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs/labelling.md").read_text()
    monkeypatch.chdir(tmp_path)
    Path("documents").mkdir()
    texts = [f"{who} {verb} {what}." for who in PEOPLE for what in COMPANIES for verb in ("runs", "visited", "hired")]
    for number, text in enumerate(texts):
        Path(f"documents/{number}.txt").write_text(text)
    Path("names.csv").write_text(
        "label,name\n" + "".join(f"Person,{who}\nOrg,{what}\n" for who, what in zip(PEOPLE, COMPANIES, strict=True))
    )
    for command in map(shlex.split, re.findall(r"^hf-wordpair (.*)", page, re.MULTILINE)):
        quick = f"--model_name_or_path {encoder} --max_steps 60 --eval_steps 60 --learning_rate 4e-3 --bf16 false"
        assert main(command + quick.split() * (command[0] in ("train", "audit"))) == 0, command
        if command[0] == "convert":  # a person submits some tasks as they are
            tasks = json.loads(Path(command[-1]).read_text())
            for task in tasks[::2]:
                task["annotations"] = task["predictions"]
            Path(command[-1].replace("tasks", "round")).write_text(json.dumps(tasks))
    assert "Gain in F1" in capsys.readouterr().out.rpartition("The gain on the validation data")[2]
    summary = json.loads(Path("model-2/training.json").read_text())
    assert summary["training_records"] > len(texts) / 2 and "model_labelled_records" not in summary
