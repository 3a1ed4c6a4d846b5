import json

import pytest
from marked_records import marked, saved

from hf_wordpair.cli import main


@pytest.fixture
def prelabel(tmp_path, capsys):
    def run(name, content, text, *more):
        (tmp_path / name).write_bytes(content.encode())
        status = main(
            ["prelabel", saved(tmp_path / "in.jsonl", {"text": text}), "--patterns", str(tmp_path / name), *more]
        )
        output = capsys.readouterr()
        return output.err if status else [(each["text"], each["label"]) for each in json.loads(output.out)["entities"]]

    return run


def test_whole_words_match_and_the_longest_stands(prelabel):
    rows = ["\ufeffLabel;Name", "Place;York", "Place;New York", "Org;York Times Company", "Lang;C++", "Place;上海"]
    table = "\r\n".join([*rows, "Org;Café"])
    text = (
        "They had gone from Yorkshire, by way of the sea, to the city of New\n"
        "York, the New York Times Company, york, C++ at Cafe\u0301 在上海。\n\n- New\n- York"
    )
    assert prelabel("names.csv", table, text) == [
        *[("New\nYork", "Place"), ("York Times Company", "Org"), ("C++", "Lang")],
        *[("Cafe\u0301", "Org"), ("上海", "Place"), ("York", "Place")],
    ]


def test_case_counts_unless_it_is_to_be_ignored(prelabel):
    assert prelabel("Drug.txt", "Aspirin\n\nCO\n", "aspirin, CO and Co") == [("CO", "Drug")]
    assert len(prelabel("Drug.txt", "Aspirin\nCO\n", "aspirin, CO and Co", "--ignore_case")) == 3


def test_expressions_match_whole_words_and_take_their_longest_alternative(prelabel):
    table = "label\tname\tregex\nMoney\t\t\\$\\d+|\\$\\d+ million\nCode\t\t[A-Z]\\d\nOrg\tQuill\t\n"
    found = prelabel("patterns.tsv", table, "Quill paid $5 million for A1, not XA1 or A12.")
    assert found == [("Quill", "Org"), ("$5 million", "Money"), ("A1", "Code")]


def test_spacys_phrases_and_token_patterns_are_read(prelabel):
    pytest.importorskip("spacy")
    patterns = [
        "Norvia Labs",
        [{"LOWER": "port"}, {"LOWER": "ebben"}],
        [{"IS_DIGIT": True}, {"LOWER": {"IN": ["kg", "g"]}}],
    ]
    lines = "".join(
        json.dumps({"label": label, "pattern": each}) + "\n" for label, each in zip("ABC", patterns, strict=True)
    )
    found = prelabel("ruler.jsonl", lines, "Norvia Labs sent 5 KG to PORT Ebben; norvia labs did not.")
    assert found == [("Norvia Labs", "A"), ("5 KG", "C"), ("PORT Ebben", "B")]


def test_labelled_data_gives_the_names_that_it_usually_marks(prelabel):
    rows = [marked("May left Oslo.", ("May", "Person"), ("Oslo", "Place")), marked("In May, as last May.")]
    rows += [marked("Oslo won.", ("Oslo", "Org")), marked("To Oslo.", ("Oslo", "Place"))]
    assert prelabel("gold.jsonl", "".join(json.dumps(row) + "\n" for row in rows), "May Oslo grow.") == [
        ("Oslo", "Place")
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "label,regex\nA,(\n", "line 2: '(' is not a regular expression"),
        ("a.csv", "label,name\n,Oslo\n", "line 2: the row has no label"),
        ("a.csv", "Oslo,Place\nLima,Place\n", "columns `label` and `name`"),
        ("a.csv", "label,regex\nA,(a|aa)+(a|aa)+b\n", "takes too long"),
    ],
)
def test_a_mistake_is_named(prelabel, monkeypatch, name, content, cause):
    monkeypatch.setattr("hf_wordpair.labelling.patterns.SECONDS_TO_MATCH", 0.05)
    assert cause in prelabel(name, content, "a" * 60 + " b")
