import copy
import json
import random
import time

import numpy as np
import pytest
from labelled_forms import JSON_FORMS

from hf_wordpair.cli import main
from hf_wordpair.formats import files, read_records, write_records
from hf_wordpair.formats.json_files import json_rows

RESAVED = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "blank lines": lambda text: f"\n\n{text}\n \n",
    "no final newline": str.rstrip,
}
SAMPLES = {
    "a.jsonl": '{"text": "Café\u2028Oslo", "entities": [{"start": 5, "end": 9, "label": "Loc"}]}\n' * 2,
    "a.json": json.dumps([{"tokenized_text": ["Café", "Oslo"], "ner": [[1, 1, "Loc"]]}] * 2, indent=2) + "\n",
    "a.conll": "Café\tO\nOslo\tB-Loc\n\n" * 2,
    "a.txt": "1|t|Café\n1|a|Oslo\n1\t5\t9\tOslo\tLoc\n\n" * 2,
}


@pytest.mark.parametrize("change", RESAVED)
@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, save, name, change):
    clean = read(save(name, SAMPLES[name]))
    assert clean.mentions == [("Oslo", "Loc")] * 2
    assert read(save(f"mes données/{name.upper()}", RESAVED[change](SAMPLES[name])).parent).records == clean.records


def test_an_array_reads_like_json_lines_and_errors_name_its_line(save, record):
    assert read_records(save("a.data", json.dumps([record] * 2, indent=1))) == read_records(save("b", [record] * 2))
    with pytest.raises(ValueError, match="line 3, item 2"):
        read_records(save("a.json", f"[\n{json.dumps(record)},\n{{}}\n]"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", "", "is empty"),
        ("a.json", "[]", "no labelled text"),
        ("a.jsonl", [{"text": "Nobody looked."}], "no labelled text"),
        ("a.json", SAMPLES["a.json"][:60], "cut short"),
        ("a.json", SAMPLES["a.json"][:-3], "cut short"),
        ("a.jsonl", SAMPLES["a.jsonl"][:-9], "cut short"),
        ("a.json", '{"name": "a package"}', "known format"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.txt", "Then I left.\nSo I did.", "known format"),
        ("a.csv", "text,label\nOslo,Loc\n", "known format"),
        ("a.png", b"\x89PNG\r\n\x1a\n", "is an image"),
        ("a.json", "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\n", "git lfs pull"),
        *[
            ("a.jsonl", SAMPLES["a.json"].replace("\\u00e9", "é").encode(code), "not UTF-8")
            for code in ("utf-16", "cp1252")
        ],
        ("a.conll", "Oslo B-Loc\n".encode("utf-16-le"), "not UTF-8"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_broken_file_gets_one_message(save, capsys, name, content, cause):
    assert main(["convert", str(save(name, content))]) == 1
    output = capsys.readouterr()
    assert output.out == ""
    assert output.err.startswith("error: ")
    assert name in output.err
    assert cause in output.err


def test_the_format_can_be_said_outright(save, record):
    with pytest.raises(ValueError, match="'tokens' is missing, and the spert format needs it"):
        read_records(save("a.json", [record]), format="spert")


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places(value[key])


def test_a_damaged_row_is_read_or_refused_but_never_crashes(record):
    mara, norvia = record["entities"]
    value = {"start": 0, "end": 1, "text": "a", "labels": ["X"]}
    results = [{"id": "e", "type": "labels", "value": value}, {"type": "relation", "from_id": "e", "to_id": "e"}]
    span = {"id": 0, "start_offset": 0, "end_offset": 1, "label": "X"}
    rows = [
        record,
        {"tokens": ["a"], "entities": [{"start": 0, "end": 1, "type": "X"}]},
        {"doc_key": "d", "sentences": [["a"]], "ner": [[[0, 0, "X"]]], "relations": [[[0, 0, 0, 0, "r"]]]},
        {"sentence": ["a"], "ner": [{"index": [0], "type": "X"}]},
        {"tokenized_text": ["a"], "ner": [[0, 0, "X"]], "relations": [[0, 0, "r"]]},
        {"tokens": ["a"], "ner_tags": ["B-X"]},
        *JSON_FORMS.values(),
        {"data": {"text": "a"}, "annotations": [{"result": results}]},
        {"id": 1, "text": "a", "label": [value], "annotation_id": 1},
        {"id": 1, "text": "a", "entities": [span], "relations": [{"from_id": 0, "to_id": 0, "type": "r"}]},
        {
            "text": record["text"],
            "spans": [mara],
            "relations": [{"head_span": mara, "child_span": norvia, "label": "r"}],
        },
    ]
    generator = random.Random(0)
    for _ in range(8000):
        row = copy.deepcopy(generator.choice(rows))
        holder, key = generator.choice(list(places(row)))
        holder[key] = generator.choice([None, -1, 99, 0.5, True, "", "x", [], [[]], {}, [{}]])
        try:
            records = read_records([row, row])
        except ValueError as error:
            assert "the data" in str(error)
        else:
            assert read_records(records) == records


def test_reading_time_grows_in_step_with_the_file(save, record):
    def seconds(count):
        path = save("a.json", json.dumps([record] * count))
        started = time.process_time()
        assert len(read_records(path)) == count
        return time.process_time() - started

    assert seconds(20_000) < 40 * seconds(2_000)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("name", ["a.json", "a.conll", "a.txt"])
def test_another_encoding_is_read_when_it_is_named(save, capsys, name, encoding):
    clean = read_records(save(name, SAMPLES[name]))
    path = save(name, SAMPLES[name].replace("\\u00e9", "é").encode(encoding))
    assert main(["convert", str(path)]) == 1
    assert "--encoding" in capsys.readouterr().err
    assert main(["convert", str(path), "--encoding", encoding]) == 0
    assert list(map(json.loads, capsys.readouterr().out.splitlines())) == clean


@pytest.mark.parametrize(
    ("encoding", "cause"), [("cp1252", "marked as UTF-8"), ("utf-16", "not UTF-16"), ("hex", "not an")]
)
def test_a_wrong_encoding_is_refused(save, encoding, cause):
    with pytest.raises(ValueError, match=cause):
        read_records(save("a.conll", "\ufeff" + SAMPLES["a.conll"]), encoding=encoding)


@pytest.mark.parametrize(
    "prose",
    [
        "The B-cell count rose at Korvex.\n",
        "The B-cell count rose\nThe B-cell count fell\n",
        "It rained.\tO\nIt is.\tO\n",
    ],
)
def test_prose_is_not_labelled_data(save, prose):
    with pytest.raises(ValueError, match="not labelled data"):
        read_records(save("a.txt", prose))


@pytest.mark.parametrize("seed", range(20))
def test_json_reads_alike_wherever_its_blocks_end(save, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(files, "_BLOCK_CHARACTERS", chance.randint(1, 50))
    values = [True, None, -1.5e-7, 123456789, "🚀\n" * 30, [[], {}], float("-inf")]
    rows = [{"a": chance.choices(values, k=4)} for _ in range(9)]
    indent = chance.choice([None, 1])
    text = chance.choice([json.dumps(rows, indent=indent), "\n".join(json.dumps(row, indent=indent) for row in rows)])
    with files.open_input(save("a.json", text)) as file:
        assert [row for _, row in json_rows(file)] == rows

    at = chance.choice([index for index, character in enumerate(text) if character == ":"])
    place = f"line {text.count(chr(10), 0, at) + 1}: .* column {at - text.rfind(chr(10), 0, at)},"
    with files.open_input(save("a.json", f"{text[:at]}?{text[at:]}")) as file, pytest.raises(ValueError, match=place):
        list(json_rows(file))


def test_numpy_numbers_are_numbers(record, tmp_path):
    def converted(items):
        return np.array([{k: np.int64(v) if type(v) is int else v for k, v in each.items()} for each in items])

    row = record | {"id": np.int32(7), **{key: converted(record[key]) for key in ("entities", "relations")}}
    row["entities"][0]["score"] = np.float32(0.5)
    record["entities"][0]["score"] = 0.5
    write_records([row], tmp_path / "a.jsonl")
    assert read_records([row]) == [json.loads((tmp_path / "a.jsonl").read_text())] == [record | {"id": 7}]
