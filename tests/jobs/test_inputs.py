"""Reading needs no model."""

import csv
import json
import random
import tracemalloc
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest
from pyarrow import parquet

from hf_wordpair.formats import files, json_files, read_records
from hf_wordpair.formats.documents.inputs import Inputs
from hf_wordpair.formats.documents.rows import InputOptions, Row
from hf_wordpair.jobs.chunks import CHUNK_CHARACTERS, CHUNK_ROWS, cut_chunks


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        content = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return save


def read(*names, **options):
    """Each row's fields, or the message of a bad one."""
    return [row.fields if isinstance(row, Row) else row.message for row in Inputs(names, InputOptions(**options))]


def outline(rows):
    """Each row's text, or the place of a bad one."""
    return [row["text"] if isinstance(row, dict) else row.split(":")[0] for row in rows]


def test_a_text_file_is_one_document_with_its_line_ends_and_without_its_byte_order_mark(save):
    name = save("notes/a.txt", "\ufeff\r\nReport\r\nZentrix grew.\r\n")
    assert read(name) == [{"id": "notes/a.txt", "text": "\r\nReport\r\nZentrix grew.\r\n"}]


def test_lines_are_numbered_texts_and_only_a_line_end_ends_one(save):
    name = save("a.txt", "One\u2028still one\r\n\r\nTwo\rThree")
    assert [tuple(row.values()) for row in read(name, lines=True)] == [
        ("a.txt:1", "One\u2028still one"),
        ("a.txt:3", "Two"),
        ("a.txt:4", "Three"),
    ]


def test_a_folder_is_read_in_name_order_and_says_what_it_passes_over(save, tmp_path):
    for name in ("b.txt", "a/c.TXT", "license.txt", "scan.png", ".hidden.txt"):
        save(f"texts/{name}", "Oslo")
    (tmp_path / "texts/a/loop").symlink_to(tmp_path / "texts")
    reading = InputOptions()
    assert [row.fields["id"] for row in Inputs(["texts"], reading)] == ["a/c.TXT", "b.txt", "license.txt"]
    assert sorted(path.name for path, _ in reading.report.skipped) == [".hidden.txt", "loop", "scan.png"]


@pytest.mark.parametrize(
    ("content", "options", "texts"),
    [
        (b"One.\nTwo.\n", {}, ["One.\nTwo.\n"]),
        (b"[1] One.\n", {}, ["[1] One.\n"]),
        (b"One.\nTwo.\n", {"lines": True}, ["One.", "Two."]),
        (b'\n{"text": "One."}\n{"text": "Two."}\n', {}, ["One.", "Two."]),
        (b'[{"text": "One."}, "Two."]', {}, ["One.", "Two."]),
        (b'{\n "text": "One."\n}', {}, ["One."]),
        (b'{"text": "One."}', {"format": "text"}, ['{"text": "One."}']),
        (b"n,text\n1,One.\n", {"format": "csv"}, ["One."]),
    ],
)
def test_standard_input_is_json_if_it_starts_so_and_otherwise_a_document(pipe, content, options, texts):
    pipe(content)
    assert outline(read("-", **options)) == texts


def test_a_bad_json_line_spoils_no_other(save):
    lines = [b'{"text": "cut', b'{"text": "a"}', b'{"text": "caf\xe9"}', b'{"text": null}', b"[" * 10**5, b"7"]
    name = save("a.jsonl", b"\n".join([*lines, b'\xef\xbb\xbf{"text": "b", "x": [NaN, 1e999]}']))
    rows = read(name)
    assert outline(rows) == ["a.jsonl, line 1", "a", *(f"a.jsonl, line {n}" for n in (3, 4, 5, 6)), "b"]
    assert "UTF-8" in rows[2] and rows[-1] == {"text": "b", "x": [None, None]}


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", ["a.txt", "a.jsonl", "a.csv"])
def test_a_file_in_utf_16_is_one_failure_and_the_next_file_is_read(save, name, encoding):
    failure, row = read(save(name, "text\nOslo\n".encode(encoding)), save("b.txt", "Lima"), lines=True)
    assert "not UTF-8" in failure and row["text"] == "Lima"


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_any_cells_come_back_from_csv(delimiter):
    chance = random.Random(delimiter)
    cells = ["x" + "".join(chance.choices('a é,;\t|"\r\n\0\u2028🚀', k=chance.randrange(9))) for _ in range(400)]
    rows = [{"note": note, "text": text} for note, text in zip(cells[::2], cells[1::2], strict=True)]
    rows.append({"note": "huge", "text": "Oslo. " * 200_000})
    with open("a.csv", "w", encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
        writer = csv.DictWriter(file, ["note", "text"], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    assert read("a.csv") == rows


def test_a_bad_csv_row_spoils_no_other_even_if_its_quote_never_closes(save):
    name = save("a.csv", b'id,text\n1,a,b\n2,"open\n3,c\n,\n4,caf\xe9\n5\n6,"d\ne"\n7,"open\n8,f\n')
    lines = [f"a.csv, line {number}" for number in (2, 3, 6, 7, 10)]
    assert outline(read(name)) == [*lines[:2], "c", *lines[2:4], "d\ne", lines[4], "f"]


@pytest.mark.parametrize(
    "content",
    ['id, text\n1, "a, b"\n', 'id,text,\n1,"a, b",\n', 'id ,Text \r1,"a, b"', "id;text\nid;text\n1;a, b\n;\n"],
)
def test_csv_as_people_save_it_gives_the_same_row(save, content):
    assert read(save("a.csv", content)) == [{"id": "1", "text": "a, b"}]


def test_a_quote_in_tsv_may_be_part_of_the_text(save):
    name = save("a.tsv", 'id\ttext\n1\t"Yes," she said.\n2\tO\n')
    assert outline(read(name)) == ['"Yes," she said.', "O"]


def test_no_column_is_lost_to_another_of_its_name(save):
    name = save("a.csv", "text, Body ,n,n\nshort,Oslo,1,2\n")
    assert read(name, text_column="body") == [{"input_text": "short", "text": "Oslo", "n": "1", "n.1": "2"}]


def test_a_missing_column_is_named_with_those_that_exist(save):
    parquet.write_table(pa.table({"id": [1, 2], "body": ["a", "b"]}), "a.parquet")
    for name in ("a.parquet", save("a.csv", "id;body\n1;a\n2;b\n"), save("a.json", [{"id": 1, "body": "a"}])):
        (message,) = read(name)
        assert "['id', 'body']" in message and "--text_column" in message
        assert read(name, text_column="body")[0]["text"] == "a"


def test_parquet_values_become_strict_json():
    columns = {
        "text": ([b"Oslo"], "Oslo"),
        "at": ([datetime(2024, 2, 1, 9, 30, tzinfo=UTC)], "2024-02-01T09:30:00+00:00"),
        "exact": (pa.array([1], pa.timestamp("ns")), "1970-01-01T00:00:00.000000001"),
        "nested": ([{"days": [date(2024, 2, 1)], "x": float("inf")}], {"days": ["2024-02-01"], "x": None}),
        "took": ([timedelta(minutes=2)], 120),
        "price": ([Decimal("12345678901234567890.10")], "12345678901234567890.10"),
        "blob": ([b"\xff\x00"], "/wA="),
        "nan": ([float("nan")], None),
        "map": (pa.array([[(1, "a")]], pa.map_(pa.int8(), pa.string())), [[1, "a"]]),
        "labels": (pa.array([[]], pa.list_(pa.string())), []),
    }
    parquet.write_table(pa.table({name: values for name, (values, _) in columns.items()}), "a.parquet")
    expected = {name: value for name, (_, value) in columns.items()}
    assert json.loads(json.dumps(read("a.parquet"), allow_nan=False)) == [expected]


def test_a_bad_parquet_row_or_file_spoils_no_other(save):
    days = pa.array([0, 2**31 - 1, 0, 0], pa.date32())
    parquet.write_table(pa.table({"text": ["a", "b", None, "d"], "day": days}), "a.parquet")
    rows = read(save("cut.parquet", "PAR1"), "a.parquet")
    assert outline(rows) == ["cut.parquet", "a", "a.parquet, row 2", "a.parquet, row 3", "d"]


WORDS = ["Zentrix", "grew", "."]
REGION = {"id": "r", "type": "labels", "value": {"start": 0, "end": 7, "text": "Zentrix", "labels": ["Org"]}}
LABELLED = {
    "spert.json": [{"tokens": WORDS, "entities": [{"type": "Org", "start": 0, "end": 1}], "orig_id": 4}],
    "dygie.json": {"doc_key": "d", "sentences": [WORDS, ["Oh"]], "ner": [[[0, 0, "Org"]], []]},
    "tags.json": [{"text": "Zentrix grew.", "tokens": WORDS, "ner_tags": ["B-Org", "O", "O"]}],
    "doccano.jsonl": '{"id": 1, "text": "Zentrix grew.", "label": [[0, 7, "Org"]]}',
    "studio.json": [{"id": 1, "data": {"body": "Zentrix grew."}, "annotations": [{"result": [REGION]}] * 2}],
    "conll.txt": "Zentrix B-Org\ngrew O\n\nOh O\n",
    "conll.tsv": "Zentrix\tB-Org\ngrew\tO\n",
}


@pytest.mark.parametrize("name", LABELLED)
def test_labelled_data_gives_the_texts_that_it_is_scored_on(save, name):
    gold = read_records(save(name, LABELLED[name]))
    assert read(name, given_entities=True) == gold
    unlabelled = {"entities": [], "relations": []}
    assert [row | unlabelled for row in read(name)] == [record | unlabelled for record in gold]


def test_a_brat_text_is_a_document_whose_entities_can_be_given(save):
    save("brat/a.txt", "Zentrix grew.")
    save("brat/a.ann", "T1\tOrg 0 7\tZentrix\n")
    assert read("brat") == [{"id": "a.txt", "text": "Zentrix grew."}]
    assert read("brat", given_entities=True) == read_records("brat")


def test_texts_that_nobody_has_labelled_are_read(save):
    tasks = [
        {"id": 1, "data": {"text": "One", "source": "x"}, "annotations": []},
        {"id": 2, "data": {"body": "Two"}, "annotations": [{"was_cancelled": True, "result": []}]},
        {"tokens": ["Three", "."], "ner_tags": [-1, -1]},
        {"tokens": ["Four", "."], "ner_tags": [3, 0]},
        {"doc_key": "d", "sentences": [["Five"], ["Six"]]},
        {"text": "Seven", "_input_hash": 1},
    ]
    rows = read(save("a.json", tasks))
    assert outline(rows) == ["One", "Two", "Three .", "Four .", "Five", "Six", "Seven"]
    assert rows[0] == {"id": 1, "text": "One", "source": "x"}


def test_text_column_names_the_field_of_a_label_studio_task(save):
    name = save("a.json", [{"id": 1, "data": {"title": "News", "body": "One"}}])
    assert read(name, text_column="body") == [{"id": 1, "text": "One", "title": "News"}]


def test_a_chunk_ends_at_a_number_of_rows_or_of_characters():
    texts = ["a"] * (CHUNK_ROWS + 1) + ["a" * CHUNK_CHARACTERS, "a"]
    assert [len(chunk) for chunk in cut_chunks(Row("", {"text": text}) for text in texts)] == [CHUNK_ROWS, 2, 1]


@pytest.mark.parametrize(("name", "line"), [("a.jsonl", '{"text": "%s"}\n'), ("a.csv", "%s\n"), ("a.txt", "%s\n")])
def test_reading_holds_a_small_part_of_a_large_file(save, name, line):
    content = line % "text" + line % ("Oslo " * 2000) * 1000
    inputs = Inputs([save(name, content)], InputOptions(lines=True))
    tracemalloc.start()
    count = sum(map(len, cut_chunks(inputs)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count >= 1000 and peak < len(content) / 10


def findings(*names, **options):
    chosen = InputOptions(**options)
    list(Inputs(names, chosen))
    return str(chosen.report)


@pytest.mark.parametrize(
    "prose",
    [
        "The B-cell count rose at Korvex.\n",
        "Mara Voss runs Norvia Labs, an E-commerce firm in Oslo.",
        "Vitamin B-12\nVitamin B-6\n",
        "Type O\nGroup O\n",
        "Her blood is type O\nHis cells are all B-cell\nand so on\n",
        "It rained.\tO\nThe count rose.\tB-grade\n",
        "12|t|is a row of a table\n13|f|and so is this\n",
    ],
)
@pytest.mark.parametrize("name", ["a.txt", "a.md", "a"])
def test_prose_is_prose(save, name, prose):
    assert outline(read(save(name, prose))) == [prose]
    assert outline(read(name, lines=True)) == prose.splitlines()
    assert findings(name) == ""


def test_a_table_of_sentences_is_not_taken_for_tags(save):
    (message,) = read(save("a.tsv", "sentence\tgrade\nIt rained.\tO\nThe count rose.\tB-plus\nIt fell.\tO\n"))
    assert "--text_column" in message
    assert outline(read("a.tsv", text_column="sentence")) == ["It rained.", "The count rose.", "It fell."]


@pytest.mark.parametrize("name", LABELLED)
def test_reading_a_file_as_labelled_is_said(save, name):
    assert "read as labelled data" in findings(save(name, LABELLED[name]))


def test_what_the_user_says_counts_for_more_than_a_likeness_to_labels(save):
    assert outline(read(save("a.txt", LABELLED["conll.txt"]), lines=True)) == ["Zentrix B-Org", "grew O", "Oh O"]
    assert read(save("a.json", LABELLED["tags.json"]), format="json") == LABELLED["tags.json"]


@pytest.mark.parametrize(("name", "delimiter"), [("a.tsv", "\t"), ("a.csv", ","), ("a.csv", ";")])
def test_two_stray_quotes_merge_no_rows(save, name, delimiter):
    texts = ['"We will win said Mara.', "Quill hired Tomas.", 'It has a screen of 27"', "It rained."]
    rows = read(
        save(name, "".join(f"{key}{delimiter}{text}\n" for key, text in zip("nabcd", ["text", *texts], strict=True)))
    )
    assert outline(rows) == [texts[0] if delimiter == "\t" else "a.csv, line 2", *texts[1:]]


@pytest.mark.parametrize("text", ["Dear Mara,\nWell, it rained.", "It cost\nsome 1,000 dollars.", "One.\n\nTwo."])
def test_a_quoted_text_of_several_lines_is_one_row(save, text):
    assert read(save("a.csv", f'id,text\n1,"{text}"\n')) == [{"id": "1", "text": text}]


@pytest.mark.parametrize(
    "content",
    ["id,text,note\n1,Mara, the boss,\n", "text\nMara,\n", "id,text,\n1,Mara, the boss\n", "id,text\n1,a,,\n"],
)
def test_a_row_with_more_cells_than_the_header_is_not_cut(save, content):
    (message,) = read(save("a.csv", content))
    assert "line 2" in message and "where the header has" in message


def test_tokens_are_not_read_in_the_place_of_a_text(save):
    rows = [{"body": "Zentrix grew.", "tokens": WORDS}, {"id": "b", "tokens": WORDS}]
    message, words = read(save("a.json", rows))
    assert "--text_column" in message and words["text"] == "Zentrix grew ."
    row, message = read("a.json", text_column="body")
    assert row == {"text": "Zentrix grew.", "tokens": WORDS} and "there is no 'body'" in message
    assert outline(read("a.json", text_column="tokens")) == ["Zentrix grew ."] * 2


def test_the_keys_beside_data_pass_through(save):
    rows = [
        {"id": 1, "data": {"text": "One", "by": "Mara"}, "by": "feed", "meta": {"n": 2}},
        {"body": "a", "data": {"by": "b"}},
    ]
    row, message = read(save("a.json", rows))
    assert row == {"id": 1, "text": "One", "by": "Mara", "input_by": "feed", "meta": {"n": 2}}
    assert "--text_column" in message


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_table_from_excel_is_read_when_its_encoding_is_named(save, encoding):
    name = save("a.csv", "id;text\r\n1;Café “Oslo”\r\n".encode(encoding))
    assert "--encoding" in read(name)[0]
    assert read(name, encoding=encoding) == [{"id": "1", "text": "Café “Oslo”"}]


@pytest.mark.parametrize(("content", "kind"), [(b"\xd0\xcf\x11\xe0\xa1", "Office"), (b"{\\rtf1 caf\xe9", "RTF")])
def test_a_file_of_another_kind_is_named_as_that(save, content, kind):
    (message,) = read(save("report", content))
    assert kind in message and "UTF-8" not in message


@pytest.mark.parametrize(
    ("name", "start", "lines"),
    [
        ("a.txt", "", True),
        ("a.csv", "text\n", False),
        ("a.jsonl", '{"text": "', False),
        ("a.json", '[{"text": "', False),
    ],
)
def test_an_endless_line_is_refused_before_it_is_in_memory(save, monkeypatch, name, start, lines):
    for module in (files, json_files):
        monkeypatch.setattr(module, "MAX_CHARACTERS", 300_000)
    save(name, start + "x" * 20_000_000 + ('\n{"text": "next"}' if name == "a.jsonl" else "\nnext"))
    tracemalloc.start()
    rows = read(name, lines=lines)
    with pytest.raises(ValueError, match=r"over the limit|not labelled"):
        read_records(name)
    with pytest.raises(ValueError, match="over the limit"):
        read_records(name, format="conll")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "over the limit of 300,000" in rows[0] and peak < 5_000_000
    assert outline(rows[1:]) == ([] if name == "a.json" else ["next"])


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", "id,text\n"), ("a.tsv", ""), ("a.jsonl", "\n"), ("a.json", "[]")]
)
def test_a_file_without_rows_is_named(save, name, content):
    assert read(save(name, content)) == [] and name in findings(name)
