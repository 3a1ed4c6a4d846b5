import pytest

TOKENS = ["Mara", "Voss", "runs", "Norvia"]
SPERT = {
    "tokens": TOKENS,
    "entities": [{"type": "Person", "start": 0, "end": 2}, {"type": "Org", "start": 3, "end": 4}],
    "relations": [{"type": "runs", "head": 0, "tail": 1}],
}
DYGIE = {
    "doc_key": "d7",
    "sentences": [TOKENS, ["Oslo", "-LRB-", "NO", "-RRB-"]],
    "ner": [[[0, 1, "Person"], [3, 3, "Org"]], [[4, 4, "Loc"]]],
    "relations": [[[0, 1, 3, 3, "runs"]], []],
}


def test_spert_dygie_and_gliner_give_the_same_record(read, record):
    gliner = {"tokenized_text": TOKENS, "ner": DYGIE["ner"][0], "relations": [[0, 1, "runs"]]}
    assert read([SPERT]).records == read([gliner]).records == [record]
    assert read([DYGIE]).records[0] == record | {"id": "d7:0", "document": "d7"}


def test_an_empty_spert_span_is_an_error(read):
    with pytest.raises(ValueError, match="inclusive"):
        read([{"tokens": TOKENS, "entities": [{"type": "Person", "start": 0, "end": 0}]}])


def test_dygie_offsets_run_through_the_document(read):
    result = read([DYGIE])
    assert result.texts[1] == "Oslo ( NO )"
    assert result.spans[-1] == (0, 4, "Loc")


def test_a_dygie_relation_into_another_sentence_is_reported(read):
    result = read([DYGIE | {"relations": [[], [[3, 3, 4, 4, "in"]]]}])
    assert result.relations == []
    assert result.count("relations that reach into another sentence") == 1


def test_a_dygie_index_past_the_end_names_the_document(read):
    with pytest.raises(ValueError, match=r"'d7'.*outside its 8 tokens"):
        read([DYGIE | {"relations": [[], [[4, 4, 8, 8, "in"]]]}])


def test_dygie_predictions_are_not_gold(read):
    result = read([DYGIE, {"doc_key": "d8", "sentences": [TOKENS], "predicted_ner": [[[0, 1, "Person", 9.0, 0.9]]]}])
    assert (len(result.records), result.count("nobody has labelled")) == (2, 1)


def test_w2ner_reports_discontinuous_entities(read):
    result = read([{"sentence": TOKENS, "ner": [{"index": [0, 1], "type": "Person"}, {"index": [0, 3], "type": "X"}]}])
    assert result.mentions == [("Mara Voss", "Person")]
    assert result.count("discontinuous") == 1


@pytest.mark.parametrize(
    ("tags", "mentions"),
    [
        ("I-ORG I-ORG O", ["a b"]),
        ("I-ORG B-ORG I-ORG", ["a", "b c"]),
        ("B-ORG B-ORG I-LOC", ["a", "b", "c"]),
        ("B-ORG L-ORG U-ORG", ["a b", "c"]),
        ("S-ORG B-ORG E-ORG", ["a", "b c"]),
        ("B-ORG M-ORG E-ORG", ["a b c"]),
        ("B I O", ["a b"]),
    ],
)
def test_every_tagging_scheme_is_read_from_columns_and_lists(read, save, tags, mentions):
    columns = save("a.txt", "".join(f"{word} {tag}\n" for word, tag in zip("abc", tags.split(), strict=True)))
    for source in (columns, [{"tokens": list("abc"), "ner_tags": tags.split()}]):
        assert [text for text, _ in read(source).mentions] == mentions


def test_numbered_tags_without_names_are_refused(read):
    with pytest.raises(ValueError, match="ClassLabel"):
        read([{"tokens": ["Oslo"], "ner_tags": [3]}])


def test_a_hashtag_is_a_word_and_the_last_line_needs_no_end(read, save):
    result = read(save("a.txt", "#sale O\nin O\nPort B-LOC\nNorvia I-LOC"))
    assert (result.texts, result.mentions) == (["#sale in Port Norvia"], [("Port Norvia", "LOC")])


def test_conll_2003_keeps_documents_and_ignores_chunks(read, save):
    document = "-DOCSTART- -X- -X- O\n\nOslo NNP B-NP B-LOC\ngrew VBD B-VP O\n\n"
    result = read(save("a.conll", document * 2))
    assert result.mentions == [("Oslo", "LOC")] * 2
    assert [record["document"] for record in result.records] == ["a:1", "a:2"]


def test_numbered_rows_comments_and_a_nested_column_are_understood(read, save):
    result = read(save("a.tsv", "# text = Oslo Labs\n1\tOslo\tB-ORG\tB-LOC\n2\tLabs\tI-ORG\tO\n"))
    assert result.mentions == [("Oslo", "LOC"), ("Oslo Labs", "ORG")]


@pytest.mark.parametrize("line", ["Labs", "Labs ORG", "Port Norvia B-LOC"])
def test_a_faulty_conll_line_is_named(read, save, line):
    with pytest.raises(ValueError, match=r"a\.txt, line 3: expected 2 columns"):
        read(save("a.txt", f"In O\nOslo B-LOC\n{line}\ngrew O\n"))


def test_a_row_of_headings_is_not_a_word(read, save):
    assert read(save("a.tsv", "Word\tTag\nOslo\tB-LOC\ngrew\tO\n")).texts == ["Oslo grew"]
    assert read(save("b.tsv", "Word\tO\ngrew\tO\n")).texts == ["Word grew"]


@pytest.mark.parametrize(
    ("content", "text", "mentions"),
    [
        ("## s1\t<김:PS>은 산다\n김\tB-PS\n은\tO\n \tO\n산\tO\n다\tO\n", "김은 산다", [("김", "PS")]),
        ("上 B-LOC\n海 E-LOC\n大 O\n。 O\n", "上海大。", [("上海", "LOC")]),
        ("a B-X\nb O\n", "a b", [("a", "X")]),
    ],
)
def test_text_given_a_character_a_line_is_rebuilt_as_it_was_written(read, save, content, text, mentions):
    result = read(save("a.tsv", content))
    assert (result.texts, result.mentions) == ([text], mentions)
