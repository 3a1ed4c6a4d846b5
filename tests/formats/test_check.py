import json
import re

from hf_wordpair.cli import main
from hf_wordpair.data.inspection import summarize
from hf_wordpair.data.schema import learn_schema
from hf_wordpair.formats import read_records


def labelled(text, *spans):
    return {"text": text, "entities": [{"start": s, "end": e, "label": x} for s, e, x in spans], "relations": []}


def cells(table, title):
    return re.split(r"\s{2,}", re.search(rf"^{re.escape(title)}\s{{2,}}(.*)$", table, re.MULTILINE)[1])


def test_the_summary_names_what_will_hurt_training():
    train = [labelled(f"Oslo {number}", (0, 4, "Loc")) for number in range(10)]
    train += [labelled("Rome", (0, 4, "loc ")), labelled("Rome")]
    summary = summarize({"train": train, "test": [labelled("oslo  3", (0, 4, "City"))]})
    assert cells(summary, "texts") == ["12", "1"]
    assert "differ only in case or spacing are learned apart: 'Loc' (10), 'loc ' (1)" in summary
    assert "fewer than 10 examples in train: 'loc ' (1)\n" in summary
    assert "missing from train cannot be learned: 'City' (1)" in summary
    assert "1 text(s) are in both train and test" in summary
    assert "1 text(s) in train are repeated with other labels" in summary


def test_sound_data_gets_no_warning():
    assert "warning" not in summarize({"train": [labelled(f"Oslo {n}", (0, 4, "Loc")) for n in range(10)], "test": []})


def test_check_counts_labels_nesting_and_what_is_out_of_reach(save, record, capsys):
    nested = labelled("Port Norvia Labs", (0, 11, "Loc"), (0, 11, "Org"), (5, 11, "Loc"), (5, 14, "\x1b[2J"))
    assert (
        main(
            [
                "check",
                str(save("train.jsonl", [record])),
                str(save("dev.jsonl", [nested, labelled("Rome", (0, 4, "Loc"))])),
            ]
        )
        == 0
    )
    output = capsys.readouterr()
    assert output.out.split()[:2] == ["train", "validation"]
    assert cells(output.out, "  Org") == ["1", "1"]
    assert cells(output.out, "entities inside another") == ["0", "1"]
    assert cells(output.out, "entities that cross another") == ["0", "1"]
    assert cells(output.out, "further labels on a span") == ["0", "1"]
    assert cells(output.out, "  entities") == ["100.0", "100.0"]
    assert cells(output.out, "  relations (strict)") == ["100.0", "-"]
    assert "[Norvia La]bs" in output.err
    assert "\x1b" not in output.out


def test_check_takes_a_folder_of_splits(save, record, tmp_path, capsys):
    save("train/a.jsonl", [record] * 2)
    save("test.jsonl", [record])
    assert main(["check", "--short", str(tmp_path)]) == 0
    assert cells(capsys.readouterr().out, "texts") == ["2", "1"]


def sound_corpus(record):
    return [record | {"text": f"{record['text']} in year {number}, as the paper has it"} for number in range(40)]


def test_one_slip_shapes_no_model_and_is_pointed_at(save, record, capsys):
    rows = sound_corpus(record)
    mara, norvia = record["entities"]
    dragged = {"start": 0, "end": len(rows[0]["text"]), "label": "Org"}
    rows[0] = rows[0] | {"id": "dragged", "entities": [mara, norvia, dragged]}
    rows[1] = rows[1] | {"id": "twice", "entities": [mara, norvia, norvia | {"label": "Person"}]}
    rows[2] = rows[2] | {"id": "reversed", "relations": [{"head": 1, "tail": 0, "label": "runs"}]}
    assert learn_schema(read_records(rows)) == learn_schema(read_records(sound_corpus(record)))
    assert main(["check", "--json", str(save("a.jsonl", rows))]) == 0
    places = {each["finding"]: " ".join(each["places"]) for each in json.loads(capsys.readouterr().out)["findings"]}
    for phrase, place in (
        ("overlap(s) of entities", "line 1 (id 'dragged')"),
        ("far longer", "line 1 (id 'dragged')"),
        ("several labels", "line 2 (id 'twice'): 'Norvia'"),
        ("types at their ends", "line 3 (id 'reversed'): runs from Org"),
    ):
        assert any(phrase in finding and place in found for finding, found in places.items()), phrase


def test_a_habit_of_nesting_is_learned(record):
    rows = sound_corpus(record)
    for row in rows[:4]:
        row["entities"] = [*record["entities"], {"start": 0, "end": 4, "label": "First"}]
    assert learn_schema(read_records(rows))["overlap"] == "nested"


def test_check_lists_every_finding_and_shows_how_copies_differ(save, capsys):
    rows = [labelled(f"Oslo  {number}", (0, 5, "Loc")) for number in range(5)]
    batches = [save("a.jsonl", rows), save("b.jsonl", [labelled("Oslo  0", (0, 4, "City"))])]
    assert main(["check", "--json", *map(str, batches)]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["splits"] == {"2 inputs": {"texts": 6, "entities": {"Loc": 5, "City": 1}, "relations": {}}}
    assert len(result["findings"][0]["places"]) == result["findings"][0]["count"] == 5
    (conflict,) = next(each["places"] for each in result["findings"] if "repeated" in each["finding"])
    assert re.search(r"b\.jsonl, line 1: has City 'Oslo' at 0 and lacks Loc 'Oslo' at 0, unlike .*a\.jsonl", conflict)
