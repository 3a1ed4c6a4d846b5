import csv
import io
import json

import pytest
from labelled_forms import FACT, JSON_FORMS, MENTIONS, TEXT, WITH_RELATION, WORDS

from hf_wordpair.cli import main
from hf_wordpair.formats.documents.inputs import Inputs
from hf_wordpair.formats.documents.rows import InputOptions


def as_table(row, delimiter, encode):
    output = io.StringIO()
    cells = [value if isinstance(value, str) else encode(value) for value in row.values()]
    csv.writer(output, delimiter=delimiter).writerows([row, cells])
    return output.getvalue()


@pytest.mark.parametrize("name", JSON_FORMS)
def test_a_format_gives_the_same_however_it_is_saved(read, save, name):
    row = JSON_FORMS[name]
    for source in (
        [row],
        save("lines.txt", [row]),
        save("array.json", "\ufeff" + json.dumps([row], indent=2).replace("\n", "\r\n")),
        save("wrapped.json", json.dumps({"version": 1, "documents": [row]})),
        save("excel.csv", "\ufeff" + as_table(row, ";", json.dumps)),
        save("pandas.tsv", as_table(row, "\t", repr)),
    ):
        result = read(source)
        assert (result.texts, result.mentions) == ([TEXT], MENTIONS), source
        assert result.relations == [FACT] * (name in WITH_RELATION)


@pytest.mark.parametrize("name", JSON_FORMS)
def test_extraction_gets_the_text_that_scoring_expects(save, name):
    (row,) = Inputs([str(save("a.jsonl", [JSON_FORMS[name]]))], InputOptions(), None)
    assert row.fields["text"] == TEXT


@pytest.mark.parametrize("name", JSON_FORMS)
def test_a_prediction_of_nothing_is_not_read_as_the_labels_that_its_input_had(read, name):
    assert read([JSON_FORMS[name] | {"text": TEXT, "entities": [], "relations": []}]).mentions == []


def test_the_pairs_in_a_text_file_are_extracted_from_and_scored(checkpoint, save, tmp_path):
    gold, found = str(save("train.txt", [JSON_FORMS["opennre"]] * 2)), str(tmp_path / "found.jsonl")
    assert main(["extract", str(checkpoint), gold, "--output", found]) == main(["score", gold, found]) == 0


def test_spacy_s_training_pairs_are_read_in_any_wrapping(read, save):
    pairs = [[TEXT, {"entities": [[0, 9, "PER"], [16, 26, "ORG"]]}], ["Nobody.", {"entities": []}]]
    wrapped = json.dumps({"classes": ["PER"], "annotations": [None, *pairs]})
    for source in (
        map(tuple, pairs),
        save("a.jsonl", pairs),
        save("b.json", json.dumps(pairs)),
        save("c.json", wrapped),
    ):
        result = read(source)
        assert (result.texts, result.mentions) == ([TEXT, "Nobody."], MENTIONS)


def test_a_docbin_is_read_with_its_relations(read, save):
    spacy = pytest.importorskip("spacy")
    nlp = spacy.blank("en")
    document = nlp(TEXT)
    document.ents = [document.char_span(0, 9, "PER"), document.char_span(16, 26, "ORG")]
    document.user_data["._.", "rel", None, None] = {(0, 3): {"leads": 1.0}, (3, 0): {"leads": 0.0}}
    content = spacy.tokens.DocBin(docs=[document, nlp("Not looked at.")], store_user_data=True).to_bytes()
    result = read(save("train.spacy", content))
    assert (result.mentions, result.relations, result.count("nobody has labelled")) == (MENTIONS, [FACT], 1)
    with pytest.raises(ValueError, match=r"cut\.spacy is damaged"):
        read(save("cut.spacy", content[:-20]))


@pytest.mark.parametrize("negative", ["no_relation", "NA", "None", "No-rel", "Other"])
def test_pairs_are_merged_by_text_and_negatives_are_no_facts(read, negative):
    def pair(head, tail, label):
        return {"token": WORDS, "h": {"pos": head}, "t": {"pos": tail}, "relation": label}

    result = read([pair([0, 2], [3, 5], "leads"), pair([3, 5], [5, 6], negative)])
    assert (len(result.records), len(result.spans), result.relations) == (1, 3, [FACT])
    assert [result.count(each) for each in ("negatives", "no row judges", "no type")] == [1, 1, 3]


def test_a_negative_is_left_out_of_any_format_unless_it_is_renamed(read, record):
    record["relations"] = [{"head": 0, "tail": 1, "label": label} for label in ("none", "Other")]
    assert [label for _, label, _ in read([record]).relations] == ["Other"]
    assert len(read([record], label_map={"none": "lacks"}).relations) == 2


def test_names_are_found_as_whole_words_and_the_ambiguous_are_counted(read):
    text = "Ana left Oslo Works. Anatol saw it. In Oslo, Ana met BO."
    result = read(
        [{"text": text, "triple_list": [["Ana", "in", "Oslo"], ["Bo", "at", "Oslo Works"], ["Ana", "is", "Cy"]]}]
    )
    assert [(start, name) for (start, _, _), (name, _) in zip(result.spans, result.mentions, strict=True)] == [
        (0, "Ana"),
        (9, "Oslo Works"),
        (39, "Oslo"),
        (45, "Ana"),
        (53, "BO"),
    ]
    assert result.records[0]["relations"][0] == {"head": 3, "tail": 2, "label": "in"}
    assert (result.count("ambiguous names"), result.count("not in their text")) == (1, 1)


def test_docred_joins_the_mentions_in_one_sentence(read):
    def mention(sentence, start):
        return {"sent_id": sentence, "pos": [start, start + 1], "type": "X"}

    things = [[mention(0, 0), mention(1, 0)], [mention(1, 2)]]
    row = {"sents": [["A", "."], ["A", "has", "B"]], "vertexSet": things, "labels": [{"h": 0, "t": 1, "r": "has"}]}
    assert read([row]).records[0]["relations"] == [{"head": 1, "tail": 2, "label": "has"}]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (
            {"text": TEXT, "entities": [{"start": 0, "upto": 9, "label": "PER"}]},
            r"'upto': 9.*nearest is records.*lacks end",
        ),
        ({"text": TEXT, "marks": [{"a": 0}]}, r"'marks' starts with \{'a': 0\}"),
        ({"sents": [WORDS], "labels": [{"h": 0}]}, "nearest is docred.*lacks vertexSet"),
        ({"entity_group": "PER", "start": 0, "end": 9}, "answers without their text"),
    ],
)
def test_what_fits_no_format_is_described(read, row, message):
    with pytest.raises(ValueError, match=message):
        read([row])


def test_a_folder_s_other_tables_and_copies_are_not_read(read, save, tmp_path):
    row = JSON_FORMS["typed"]
    save("gold.jsonl", [row])
    save("gold.csv", as_table(row, ",", json.dumps))
    save("notes.csv", 'text,label\nGood one,positive\n"unclosed,1\n')
    save("pom.xml", "<project/>")
    assert read(tmp_path).texts == [TEXT]


def test_lists_that_numpy_printed_are_lists(read, save):
    table = "tokens,ner_tags\n\"['Oslo' 'grew'\n \"\"'s\"\"]\",['B-LOC' 'O' 'O']\n"
    assert (read(save("a.csv", table)).texts, read(save("a.csv", table)).mentions) == (
        ["Oslo grew 's"],
        [("Oslo", "LOC")],
    )


def test_offsets_that_count_tokens_are_not_read_as_characters(read):
    row = {"text": TEXT, "tokens": WORDS, "entities": [{"start": 0, "end": 2, "label": "PER"}]}
    with pytest.raises(ValueError, match="seem to count tokens"):
        read([row])
    assert read([row], format="token_spans").mentions == MENTIONS[:1]
