import re

from hf_wordpair.cli import main
from hf_wordpair.data.inspection import summarize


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
    assert cells(output.out, "  entities") == ["100.0", "88.8"]
    assert cells(output.out, "  relations (strict)") == ["100.0", "-"]
    assert "[Norvia La]bs" in output.err
    assert "\x1b" not in output.out


def test_check_takes_a_folder_of_splits(save, record, tmp_path, capsys):
    save("train/a.jsonl", [record] * 2)
    save("test.jsonl", [record])
    assert main(["check", "--short", str(tmp_path)]) == 0
    assert cells(capsys.readouterr().out, "texts") == ["2", "1"]
