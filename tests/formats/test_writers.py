import json
import random
import re
import subprocess
import sys

import pytest

from hf_wordpair.cli import main
from hf_wordpair.formats import Report, open_output, read_records, write_records
from hf_wordpair.tokenization.words import split_words

WORDS = ["Oslo", "Café", "🚀", "上海", "#sale", "O", "e\u0301", ",", '"', "\\n", "{", "[", "a-b", "|t|"]
GAPS = [" ", " ", "  ", "\n", "\r\n", "\t", "\u00a0", "\u2028", ""]


def random_records(seed, flat=False):
    generator = random.Random(seed)
    rows = []
    for number in range(20):
        text = "".join(generator.choice(WORDS) + generator.choice(GAPS) for _ in range(generator.randint(1, 12)))
        words = split_words(text)
        ends = [sorted(generator.choices(range(len(words)), k=2)) for _ in range(generator.randint(0, 4))]
        if flat:
            ends = [(first, min(first + 1, last)) for first, last in dict(ends).items() if first % 2 == 0]
        entities = [
            {"start": words[a][0], "end": words[b][1], "label": generator.choice(["Org", "Lieu-é", "a_u00E9_ b"])}
            for a, b in ends
        ]
        relations = [
            {"head": generator.randrange(len(ends)), "tail": generator.randrange(len(ends)), "label": label}
            for label in generator.sample(["in", "owns"], generator.randint(0, 2) if ends else 0)
        ]
        rows.append({"id": f"r{number}", "text": text, "entities": entities, "relations": relations})
    return read_records(rows, offset_unit="codepoints", report=Report())


def losses(records, path, format):
    report = Report()
    write_records(records, path, format, report=report)
    return str(report)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("format", ["records", "brat", "doccano", "doccano_graphemes", "label_studio"])
def test_records_come_back_from_a_writer(tmp_path, format, seed):
    records = random_records(seed)
    assert "lost" not in losses(records, tmp_path / "out", format)
    assert read_records(tmp_path / "out", keep_empty=True) == records


@pytest.mark.parametrize("seed", range(10))
def test_label_studio_predictions_come_back_once_confirmed(tmp_path, seed):
    records = [record | {"document": "d"} for record in random_records(seed)]
    scored = [record | {"entities": [each | {"score": 0.9} for each in record["entities"]]} for record in records]
    assert losses(scored, tmp_path / "out", "label_studio") == ""
    with pytest.raises(ValueError, match="nobody has confirmed"):
        read_records(tmp_path / "out")
    tasks = json.loads((tmp_path / "out").read_bytes())
    assert read_records([task | {"id": 1, "annotations": task["predictions"]} for task in tasks]) == records


@pytest.mark.parametrize("seed", range(10))
def test_conll_keeps_the_words_and_flat_entities(tmp_path, seed):
    def unspaced(records):
        return [
            ("".join(r["text"].split()), [("".join(e["text"].split()), e["label"]) for e in r["entities"]])
            for r in records
        ]

    records = random_records(seed, flat=True)
    assert "overlap" not in losses(records, tmp_path / "out", "conll")
    assert unspaced(read_records(tmp_path / "out")) == unspaced(records)


def test_a_writer_says_what_it_cannot_hold(tmp_path, record):
    record["entities"].insert(0, {"start": 0, "end": 4, "label": "First name", "score": 0.5})
    record["source"] = "news"
    conll, brat = losses([record], tmp_path / "a", "conll"), losses([record], tmp_path / "b", "brat")
    assert all(loss in conll for loss in ("lost: relations", "overlap a longer one", "lost: scores", "'source'"))
    assert all(loss in brat for loss in ("lost: scores", "'source'", "'First name'"))
    assert (tmp_path / "a").read_text() == "Mara\tB-Person\nVoss\tI-Person\nruns\tO\nNorvia\tB-Org\n\n"


@pytest.mark.parametrize("ids", [["../up", "b"], ["a", "A"], [1, "1"]])
def test_ids_that_cannot_name_brat_files_give_way_to_numbers(tmp_path, record, ids):
    write_records([record | {"id": id} for id in ids], tmp_path / "out", "brat")
    assert sorted(path.name for path in tmp_path.rglob("*.txt")) == ["1.txt", "2.txt"]


@pytest.mark.parametrize("format", ["records", "brat"])
def test_an_output_is_replaced_only_on_request(save, tmp_path, record, format, capsys):
    output = ["--to", format, "--output", str(tmp_path / "out")]
    assert main(["convert", str(save("two.jsonl", [record] * 2)), *output]) == 0
    again = ["convert", str(save("one.jsonl", [record])), *output]
    assert main(again) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert len(read_records(tmp_path / "out")) == 2
    assert main([*again, "--overwrite"]) == 0
    assert len(read_records(tmp_path / "out")) == 1


def test_overwriting_spares_a_folder_that_holds_other_files(save, record):
    notes = save("out/notes.txt", "mine")
    with pytest.raises(FileExistsError, match=r"notes\.txt"):
        write_records([record], notes.parent, "brat", overwrite=True)
    assert list(notes.parent.iterdir()) == [notes]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(save, tmp_path):
    path = save("out", "old")
    with pytest.raises(KeyboardInterrupt), open_output(path, overwrite=True) as output:
        output.write("new")
        raise KeyboardInterrupt
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_half_a_surrogate_pair_survives(tmp_path):
    records = [{"text": "cut \ud83d", "entities": [], "relations": []}]
    write_records(records, tmp_path / "out")
    assert read_records(tmp_path / "out") == records


def test_convert_prints_records_without_the_heavy_libraries(save, record):
    script = "import sys; from hf_wordpair.cli import main; main(); assert not {'torch', 'datasets'} & set(sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script, "convert", save("a", [record])], capture_output=True, check=True
    )
    assert json.loads(done.stdout) == record


def test_doccano_gets_the_offsets_that_its_browser_counts(tmp_path):
    text = "🚀 क्ष น้ำ पुणे e\u0301"
    records = read_records([{"text": text, "entities": [{"start": 10, "end": 14, "label": "Loc", "text": "पुणे"}]}])
    for format, unit, offsets in (("doccano", "utf16", [11, 15]), ("doccano_graphemes", "graphemes", [7, 9])):
        write_records(records, tmp_path / format, format)
        assert json.loads((tmp_path / format).read_bytes())["label"] == [[*offsets, "Loc"]]
        assert read_records(tmp_path / format, offset_unit=unit) == records


def test_the_doccano_setting_for_nested_entities_is_named(tmp_path, record):
    assert "overlap" not in losses([record], tmp_path / "flat", "doccano")
    record["entities"].append({"start": 0, "end": 4, "label": "First"})
    assert "'Allow overlapping spans'" in losses([record], tmp_path / "nested", "doccano")


def test_brat_gets_only_names_that_it_allows_and_shows_the_real_ones(tmp_path, record):
    record["entities"][0]["label"], record["entities"][1]["label"] = "人名", "地名"
    record["relations"][0]["label"] = "org:top_members/employees"
    assert "changed: labels that brat forbids" in losses([record], tmp_path / "out", "brat")
    names = [line.split()[1] for line in (tmp_path / "out/1.ann").read_text("utf-8").splitlines()]
    assert len(set(names)) == 3 and all(re.fullmatch(r"[a-zA-Z0-9_-]+", name) for name in names)
    assert f"{names[0]} | 人名\n" in (tmp_path / "out/visual.conf").read_text("utf-8")
    assert read_records(tmp_path / "out") == [record | {"id": "1"}]


def test_label_studio_gold_goes_back_under_the_names_that_it_came_with(tmp_path):
    value = {"start": 0, "end": 4, "text": "Oslo", "labels": ["Loc"]}
    region = {"id": "e0", "from_name": "ner", "to_name": "article", "type": "labels", "value": value}
    answers = [[{"result": [region]}], [{"result": []}]]
    tasks = [{"data": {"body": text}, "annotations": each} for text, each in zip(["Oslo", "No."], answers, strict=True)]
    write_records(read_records(tasks), tmp_path / "records.jsonl")
    write_records(read_records(tmp_path / "records.jsonl"), tmp_path / "tasks.json", "label_studio")
    assert json.loads((tmp_path / "tasks.json").read_bytes()) == tasks


def test_label_studio_tasks_take_the_names_of_a_given_project(save, record, capsys):
    controls = '<Labels name="who" toName="t"><Label value="Person"/></Labels><Labels name="what" toName="t">'
    project = save("p.xml", f'<View>{controls}<Label value="Org"/></Labels><Text name="t" value="$body"/></View>')
    assert main(["convert", str(save("a.jsonl", [record])), "--to", "label_studio", "--project", str(project)]) == 0
    (task,) = json.loads(capsys.readouterr().out)
    names = [(each["from_name"], each["to_name"]) for each in task["annotations"][0]["result"][:2]]
    assert (task["data"], names) == ({"body": record["text"]}, [("who", "t"), ("what", "t")])
