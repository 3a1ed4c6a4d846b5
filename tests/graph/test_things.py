import pytest
from marked_records import saved
from tiny import record

from hf_wordpair.cli import main
from hf_wordpair.graph import build_graph, read_aliases


def things(*records, **options):
    graph = build_graph([record(each) if isinstance(each, str) else each for each in records], **options)
    return {node["name"]: sorted(node["spellings"]) for node in graph.nodes.values()}


def test_an_article_has_one_node_for_each_thing():
    article = (
        "[Norvia Labs Inc.|Org] bought it. [Mara Voss|Person] founded [Norvia Labs|Org]. [Voss|Person] said that "
        "[Norvia|Org] stays. [Dr. Voss|Person] joined the [Nordic Robotics Association|Org] ([NRA|Org]). The [NRA|Org] "
        "met [Norvia Labs'|Org] engineer, [Tomas Reyl|Person], and [Reyl's|Person] aide, [T. Reyl|Person]."
    )
    assert things(article) == {
        "Norvia Labs Inc.": ["Norvia", "Norvia Labs", "Norvia Labs Inc.", "Norvia Labs'"],
        "Mara Voss": ["Dr. Voss", "Mara Voss", "Voss"],
        "Nordic Robotics Association": ["NRA", "Nordic Robotics Association"],
        "Tomas Reyl": ["Reyl's", "T. Reyl", "Tomas Reyl"],
    }


@pytest.mark.parametrize(
    "texts",
    [
        ["[Mara Voss|Person] met [Ilse Voss|Person]. [Voss|Person] left."],
        ["[Mr Voss|Person] met [Mrs Voss|Person] and [Ivo Voss|Person]."],
        ["[Mara Voss|Person] left.", "[Voss|Person] came."],
        ["[Oslo University|Org] is in [Oslo|Org], as is the [University of Oslo|Org]."],
        ["[Norvia Ltd|Org] sued [Norvia GmbH|Org]. [Norvia|Org] won."],
        ["[CO|Chemical] binds [Co|Chemical], not [CoCl2|Chemical] or [COCl2|Chemical]."],
        ["[lung cancer|Disease] is a [cancer|Disease]. [New York|Place] is not [York|Place]."],
        ["[Norvia Labs|Org] ([Oslo|Org]) and [Kestrel Freight|Org] ([NYSE|Org])."],
        ["[Ivo Voss Jr.|Person] and [Ivo Voss Sr.|Person] met [Ivo Voss|Person]."],
    ],
)
def test_in_doubt_names_stay_apart(texts):
    assert all(len(spellings) == 1 for spellings in things(*texts).values())


def test_the_records_of_one_document_are_read_together_and_a_whole_name_holds_in_others():
    passages = [record(text) | {"document": "a"} for text in ("[Mara Voss|Person] left.", "[Voss|Person] came.")]
    firms = "[Quill Inc|Org], or [Quill|Org]", "[Quill|Org] grew."
    assert things(*passages, *firms) == {"Mara Voss": ["Mara Voss", "Voss"], "Quill Inc": ["Quill", "Quill Inc"]}


def test_a_concept_joins_and_parts_mentions():
    found = record("[aspirin|Drug], [ASA|Drug], [Aspirin|Drug], [cold|Disease], [cold|Disease], [x1|Drug], [y1|Drug]")
    for entity, concept in zip(found["entities"], ["D1", "D1", None, "D2", "D3", "-1", "-1"], strict=True):
        entity["concept"] = concept
    assert sorted(node["mentions"] for node in build_graph([found]).nodes.values()) == [1, 1, 1, 1, 3]


def test_aliases_hold_in_all_documents_and_evidence_keeps_the_words(tmp_path):
    (table := tmp_path / "aliases.csv").write_text(
        "\ufeffAlias;Name;Label\r\nbig blue;IBM;\r\nNYC;New York;Place\r\n;;\r\n"
    )
    records = [record("[Big Blue|Org] is in [NYC|Place].", (0, "in", 1)), record("[IBM|Org] owns [NYC|Org].")]
    assert things(*records, aliases=read_aliases(table)) == {
        "IBM": ["Big Blue", "IBM"],
        "New York": ["NYC"],
        "NYC": ["NYC"],
    }
    command = ["graph", saved(tmp_path / "a.jsonl", *records), "--aliases", str(table), "--output", str(tmp_path / "g")]
    assert main(command) == 0
    assert (tmp_path / "g/evidence.csv").read_text().splitlines()[1].endswith(",Big Blue,NYC")


@pytest.mark.parametrize(
    ("content", "cause"),
    [("a,b\n", "columns `alias` and `name`"), ("alias,name\nx,A\nx,B\n", "line 3: 'x' already stands")],
)
def test_a_faulty_table_of_aliases_is_named(tmp_path, content, cause):
    (tmp_path / "aliases.csv").write_text(content)
    with pytest.raises(ValueError, match=cause):
        read_aliases(tmp_path / "aliases.csv")
