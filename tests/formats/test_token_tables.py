import csv
import io
import random

import pytest

from hf_wordpair.cli import main

SENTENCES = [
    [("Ingo", "B-PER"), ("Falk", "I-PER"), (",", "O"), ('"', "O"), ("NA", "O"), ("#1", "O"), ("Téra", "B-ORG")],
    [("12", "O"), ("in", "O"), ("Oslo", "B-LOC"), (";", "O")],
]
TEXTS = [" ".join(word for word, _ in sentence) for sentence in SENTENCES]
MENTIONS = [("Ingo Falk", "PER"), ("Téra", "ORG"), ("Oslo", "LOC")]

SPELLINGS = ["{mark}-{label}", "{mark}_{label}", "{label}-{mark}", "{label}_{mark}", "{small}-{label}", "{label}"]


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("outside", ["O", "o", "0", "-"])
def test_tags_mean_the_same_however_they_are_spelled(read, save, spelling, outside):
    def spelled(tag):
        return outside if tag == "O" else spelling.format(mark=tag[0], small=tag[0].lower(), label=tag[2:])

    columns = "\n".join("".join(f"{word} {spelled(tag)}\n" for word, tag in each) for each in SENTENCES)
    rows = [{"tokens": [w for w, _ in each], "ner_tags": [spelled(tag) for _, tag in each]} for each in SENTENCES]
    for result in (read(save("a.txt", columns)), read(rows)):
        assert (result.texts, result.mentions) == (TEXTS, MENTIONS)


def test_a_label_that_only_looks_marked_stays_whole(read):
    assert read([{"tokens": ["a", "b"], "ner_tags": ["e-mail", "B-Type_B"]}]).mentions == [
        ("a", "e-mail"),
        ("b", "Type_B"),
    ]


LAYOUTS = {
    "blank lines": (None, lambda number, index, word, tag: [word, tag]),
    "headed": (["Token", "Label"], lambda number, index, word, tag: [word, tag]),
    "sentence ids": (None, lambda number, index, word, tag: [number, word, tag]),
    "counted words": (None, lambda number, index, word, tag: [index, word, "X", tag]),
    "both": (None, lambda number, index, word, tag: [f"s{number}", index, word, tag]),
    "kaggle": (
        ["Sentence #", "Word", "POS", "Tag"],
        lambda number, index, word, tag: ["" if index else f"Sentence: {number}", word, "NN", tag],
    ),
    "other headings": (["reseña", "palabra", "etiqueta"], lambda number, index, word, tag: [f"r {number}", word, tag]),
    "ids last": (None, lambda number, index, word, tag: [word, tag, number + 1]),
    "pandas": (
        ["", "words", "labels", "sentence_id"],
        lambda number, index, word, tag: [7 * number + index, word, tag, number],
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("suffix", "delimiter"), [(".csv", ","), (".csv", ";"), (".tsv", "\t"), (".txt", "\t")])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_token_table_is_the_same_from_any_spreadsheet(read, save, layout, suffix, delimiter, quoting):
    header, cells = LAYOUTS[layout]
    rows = [header] if header else []
    for number, sentence in enumerate(SENTENCES):
        rows += [cells(number, index, *token) for index, token in enumerate(sentence)]
        rows += [["", ""]] if layout in ("blank lines", "headed") else []
    output = io.StringIO()
    csv.writer(output, delimiter=delimiter, quoting=quoting).writerows(rows)
    result = read(save(f"a{suffix}", "\ufeff" + output.getvalue()))
    assert (result.texts, result.mentions) == (TEXTS, MENTIONS)


def test_documents_are_told_by_their_marks_and_by_their_ids(read, save):
    marked = "".join(f"{mark}# sent_id = 1\n1\tOslo\tB-LOC\n\n" for mark in ("# newdoc id = a\n", "", "# newdoc\n"))
    table = "doc_id,sentence_id,word,tag\na,1,Oslo,B-LOC\na,2,Oslo,B-LOC\nb,2,Oslo,B-LOC\n"
    for source in (save("a.iob2", marked), save("a.csv", table)):
        assert [record["document"] for record in read(source).records] == ["a:1", "a:1", "a:2"]


def test_conll_u_is_read_as_it_was_written(read, save):
    lines = [("1-2", "zum", "_"), ("1", "zu", "_"), ("2", "dem", "_"), ("3", "Rhein", "NE=B-LOC|SpaceAfter=No")]
    content = "".join(f"{n}\t{word}\t_\tX\tB\t_\t_\t_\t_\t{misc}\n" for n, word, misc in [*lines, ("4", ".", "_")])
    result = read(save("a.conllu", content))
    assert (result.texts, result.mentions) == (["zu dem Rhein."], [("Rhein", "LOC")])
    with pytest.raises(ValueError, match="has no entity tags"):
        read(save("b.conllu", content.replace("NE=B-LOC|", "")))


@pytest.mark.parametrize("cell", ["B-ORG,B-LOC", "B-ORG|I-LOC", "ORG-B;LOC-B"])
def test_several_tags_in_a_cell_are_refused(read, save, cell):
    for source in (save("a.txt", f"In O\nOslo {cell}\nIngo B-PER\n"), [{"tokens": ["Oslo"], "ner_tags": [cell]}]):
        with pytest.raises(ValueError, match="one cell holds several tags"):
            read(source)


@pytest.mark.parametrize("seed", range(5))
def test_predictions_beside_the_gold_are_never_merged_with_it(read, save, capsys, seed):
    generator = random.Random(seed)
    tokens = [(word, tag, generator.choice([tag, tag, "O", "B-ORG"])) for word, tag in SENTENCES[0] * 20]
    content = "".join("\t".join(token) + "\n" for token in tokens)
    with pytest.raises(ValueError, match=r"columns 2 and 3 disagree.*--tag_column 2"):
        read(save("a.tsv", content))
    assert main(["convert", str(save("a.tsv", content)), "--tag_column", "2"]) == 0
    assert capsys.readouterr().out.count('"label"') == 40
    headed = read(save("b.tsv", f"word\tgold\tpredicted\n{content}"))
    assert (headed.mentions, headed.count("columns after the tags")) == (MENTIONS[:2] * 20, 1)


@pytest.mark.parametrize(
    "content",
    [
        "#doc 1\n0\tIngo\tB-PER\t['N']\t[0]\n1\tFalk\tI-PER\t['leads']\t[2]\n"
        "2\tTéra\tB-ORG\t['N']\t[2]\n3\t.\tO\t['N']\t[3]\n",
        "# global.columns = ID FORM NER\n# relations = 1;2;3;3;leads\n1\tIngo\tB-PER\n2\tFalk\tI-PER\n3\tTéra\tB-ORG\n",
    ],
)
def test_relations_beside_the_tags_are_read(read, save, content):
    assert read(save("a.txt", content)).relations == [("Ingo Falk", "leads", "Téra")]


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        (list("김은 산다"), "김은 산다"),
        ([*"在", "New", "York", *"的上海"], "在New York的上海"),
        (["上海", "很", "大"], "上海 很 大"),
    ],
)
def test_tokens_that_are_characters_get_no_spaces(read, tokens, text):
    assert read([{"tokens": tokens, "ner_tags": ["O"] * len(tokens)}]).texts == [text]


@pytest.mark.parametrize(
    ("content", "text", "mention"),
    [
        ("O\tin\nB-LOC\tOslo\nO\tnow\n", "in Oslo now", ("Oslo", "LOC")),
        ("en:in\tO\nen:Oslo\tB-LOC\nen:now\tO\n", "in Oslo now", ("Oslo", "LOC")),
        ("在0\tO\n上0\tB-LOC\n海1\tI-LOC\n", "在上海", ("上海", "LOC")),
        ("in\tOTHER\nOslo\tLOC\nnow\tOTHER\n", "in Oslo now", ("Oslo", "LOC")),
        ("#Oslo\tLOC\nis\tO\nnice\tO\n", "#Oslo is nice", ("#Oslo", "LOC")),
        ("in -X- _ O\nOslo -X- _ B-Birth Place\n", "in Oslo", ("Oslo", "Birth Place")),
        ("in APPR I-PC O\nOslo NE I-NC I-LOC\n", "in Oslo", ("Oslo", "LOC")),
        ("1\tin\tO\n2\tOslo\tB-LOC\t-\tname\n3\tOslo\tI-LOC\n", "in Oslo Oslo", ("Oslo Oslo", "LOC")),
    ],
)
def test_the_habits_of_public_corpora_are_understood(read, save, content, text, mention):
    result = read(save("a.txt", content))
    assert (result.texts, result.mentions) == ([text], [mention])


@pytest.mark.parametrize(
    "content",
    ["name,team\nAna,Sales\nBo,-\nCy,-\n", "name,blood\nAna,A\nBo,O\nCy,O\n", "item,size\nhat,S\ncap,M\nbag,L\n"],
)
def test_an_ordinary_table_is_not_read_as_tags(read, save, content):
    with pytest.raises(ValueError, match="not labelled data"):
        read(save("a.csv", content))


@pytest.mark.parametrize("start", ["", "sep=,\n", "sentence,word,tag\n"])
def test_ids_outweigh_a_stray_blank_row_and_survive_pandas(read, save, start):
    content = "1.0,In,O\n,,\n1.0,Oslo,B-LOC\nNaN,now,O\n2.0,Not,O\n2.0,here,O\n"
    assert read(save("a.csv", start + content)).texts == ["In Oslo now", "Not here"]
