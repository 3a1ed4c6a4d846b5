import logging

import pytest

from hf_wordpair.formats import read_records

ROCKETS = "🚀🚀 Zentrix opened in Oslo"


def row(text, *spans, **keys):
    return {
        "text": text,
        "entities": [dict(zip(("start", "end", "label", "text"), s, strict=False)) for s in spans],
        **keys,
    }


def test_entities_are_sorted_and_relations_follow_them(read):
    relation = {"head": 0, "tail": 1, "label": "owns", "score": 0.5}
    (record,) = read([row("Oslo Zentrix", (5, 12, "Org"), (0, 4, "Loc"), relations=[relation], id=3, n=None)]).records
    assert record == {
        "id": 3,
        "text": "Oslo Zentrix",
        "entities": [
            {"start": 0, "end": 4, "label": "Loc", "text": "Oslo"},
            {"start": 5, "end": 12, "label": "Org", "text": "Zentrix"},
        ],
        "relations": [{"head": 1, "tail": 0, "label": "owns", "score": 0.5}],
    }


def test_empty_records_stay_in_order_and_unlabelled_ones_are_counted(read, save):
    rows = [row(""), {"text": "Nobody looked."}, row("Oslo", (0, 4, "Loc")), row(" \n"), row("")]
    result = read(save("a.jsonl", rows))
    assert result.texts == ["", "Oslo", " \n", ""]
    assert result.count("nobody has labelled") == 1


@pytest.mark.parametrize("key", ["spans", "label", "tokens", "sentences", "sentence", "annotation_id", "ner_tags"])
def test_a_key_that_another_format_uses_passes_through(read, key):
    assert [record[key] for record in read([row("Oslo", **{key: []}), row("a", (0, 1, "X"), **{key: []})]).records] == [
        [],
        [],
    ]


def test_a_boundary_inside_a_word_is_kept_and_an_edge_space_trimmed(read):
    result = read([row("Zentrix-owned plant in Oslo", (0, 7, "Org"), (0, 4, "Org"), (22, 27, "Loc"))])
    assert result.spans == [(0, 4, "Org"), (0, 7, "Org"), (23, 27, "Loc")]
    assert (result.count("inside a word"), result.count("space at an edge")) == (1, 1)


def test_duplicates_are_merged_but_two_labels_and_two_directions_stay(read):
    links = [(0, 2, "in"), (1, 2, "in"), (0, 2, "owns"), (2, 0, "in")]
    spans = [(0, 7, "Org"), (0, 7, "Org"), (8, 12, "Loc"), (8, 12, "Org")]
    result = read([row("Zentrix Oslo", *spans, relations=[{"head": h, "tail": t, "label": x} for h, t, x in links])])
    assert result.spans == spans[1:]
    assert result.relations == [("Zentrix", "in", "Oslo"), ("Zentrix", "owns", "Oslo"), ("Oslo", "in", "Zentrix")]
    assert result.count("listed twice") == 2


def test_a_very_long_entity_stays_gold(read):
    text = " ".join(["word"] * 120)
    assert read([row(text, (0, len(text), "Quote"))]).mentions == [(text, "Quote")]


def test_utf16_offsets_are_repaired_where_the_text_is_stored(read):
    result = read([row(ROCKETS, (5, 12, "Org", "Zentrix"))])
    assert result.spans == [(3, 10, "Org")]
    assert result.count("utf16") == 1


def test_utf16_offsets_with_no_stored_text_are_mended_only_for_a_tool_that_counts_so(read):
    with pytest.raises(ValueError, match=r"UTF-16.*--offset_unit utf16"):
        read([row(ROCKETS, (5, 12, "Org"))])
    rows = [{"text": ROCKETS, "label": [[5, 12, "Org"]]}]
    assert read(rows).spans == read(rows, offset_unit="utf16").spans == [(3, 10, "Org")]
    assert read(rows, offset_unit="codepoints").spans == [(5, 12, "Org")]
    assert read([{"text": ROCKETS, "label": [[3, 10, "Org"]]}]).spans == [(3, 10, "Org")]


def test_offsets_that_fit_in_both_units_are_trusted_only_in_our_records(read):
    assert read([row("🚀青川公司位于上海", (2, 4, "Org"))]).mentions == [("川公", "Org")]
    with pytest.raises(ValueError, match="may count UTF-16"):
        read([{"text": "🚀青川公司位于上海", "label": [[2, 4, "Org"]]}])


def test_byte_offsets_are_read_on_request(read):
    assert read([row("Café Oslo", (6, 10, "Loc"))], offset_unit="utf8").mentions == [("Oslo", "Loc")]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (row("Oslo grew", (0, 4, "Loc", "Rome")), "stored as 'Rome'"),
        (row("Oslo", (0, 9, "Loc")), "not a span of the text"),
        (row("Oslo", (-4, 4, "Loc")), "not a span of the text"),
        (row("Oslo", (3, 1, "Loc")), "not a span of the text"),
        (row("Oslo", (0.5, 4, "Loc")), "whole number"),
        (row("Oslo", (0, 4, 7)), "label must be a name"),
        (row("Oslo", (0, 4)), "'label' is missing"),
        (row(None), "text must be a string"),
        (row("Oslo", (0, 4, "Loc"), relations=[{"head": 0, "tail": -1, "label": "r"}]), "does not exist"),
        ({"text": "Oslo", "entities": "Oslo"}, "wrong shape"),
        ("Oslo", "expected an object"),
    ],
)
def test_a_faulty_record_is_an_error_with_file_and_line(save, record, bad, cause):
    with pytest.raises(ValueError, match=rf"a\.jsonl, line 2.*{cause}"):
        read_records(save("a.jsonl", [record, bad]))


def test_the_report_is_logged_with_the_first_few_places(save, caplog):
    path = save("a.jsonl", [row("in Oslo", (2, 7, "Loc"))] * 5)
    with caplog.at_level(logging.WARNING):
        read_records(path)
    assert "5 repaired: entities with a space at an edge" in caplog.text
    assert "a.jsonl, line 3" in caplog.text
    assert "a.jsonl, line 4" not in caplog.text
