import csv
import json

import networkx as nx
import pytest
from marked_records import marked, saved
from tiny import record

from hf_wordpair.cli import main
from hf_wordpair.graph import build_graph, fact_table, write_graph


def works(person, firm, score=0.5, between=" runs ", **extra):
    text = f"{person}{between}{firm}."
    return marked(text, (person, "Person"), (firm, "Org"), relations=[(0, 1, "works_for", score)], **extra)


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_mentions_merge_across_case_spacing_and_normal_form_but_not_across_labels():
    records = [works("RENÉ VOSS", "Norvia"), works("Rene\u0301\nVoss", "Norvia"), works("René Voss", "Norvia")]
    graph = build_graph([*records, marked("Norvia", ("Norvia", "Place"))])
    assert list(graph.nodes.values()) == [
        {"name": "René Voss", "type": "Person", "mentions": 3, "spellings": ["René Voss", "RENÉ VOSS"]},
        {"name": "Norvia", "type": "Org", "mentions": 3, "spellings": ["Norvia"]},
        {"name": "Norvia", "type": "Place", "mentions": 1, "spellings": ["Norvia"]},
    ]


def test_an_edge_keeps_each_occurrence_and_its_best_score():
    (edge,) = build_graph([works("Mara", "Norvia", 0.9, id="a"), works("Mara", "Norvia", 0.6, " left ")]).edges.values()
    assert (edge["relation"], edge["count"], edge["score"]) == ("works_for", 2, 0.9)
    assert [(row["record"], row["quote"], row["score"], row["tail_start"]) for row in edge["evidence"]] == [
        ("a", "Mara runs Norvia.", 0.9, 10),
        ("2", "Mara left Norvia.", 0.6, 10),
    ]


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("It rained. Then [Mara|P] left [Quill|O], at last. It shone.", "Then Mara left Quill, at last."),
        ("Oh. [Mara|P] came. " + "It rained. " * 500 + "So did [Quill|O]. Ah.", "Mara came. … So did Quill."),
        ("word " * 500 + "[Mara|P] left [Quill|O].", "…" + "word " * 99 + "Mara left Quill."),
    ],
    ids=["one", "two", "endless"],
)
def test_a_quote_is_whole_sentences(text, quote):
    (edge,) = build_graph([record(text, (0, "r", 1))]).edges.values()
    assert edge["evidence"][0]["quote"] == quote


def test_the_sheet_has_a_ranked_row_for_each_fact_with_its_place_and_the_inputs_columns(tmp_path):
    place = {"source_file": "news.csv", "date": "2026-03-01", "count": 7}
    records = [works("Ilse", "Quill", 0.6, source_row=2, **place), works("Mara", "Norvia", 0.7, source_row=3, **place)]
    records.append(works("Mara", "Norvia", 0.9, " leads ", source_row=4, **place))
    table = fact_table(records)
    shown = ["head", "score", "count", "sentence", "source_row", "date", "input_count"]
    assert table[shown].to_numpy().tolist() == [
        ["Mara", 0.9, 2, "Mara leads Norvia.", 4, "2026-03-01", 7],
        ["Ilse", 0.6, 1, "Ilse runs Quill.", 2, "2026-03-01", 7],
    ]
    assert (
        main(["graph", saved(tmp_path / "a.jsonl", *records), "--output", str(tmp_path / "g"), "--threshold", "0.8"])
        == 0
    )
    (row,) = rows(tmp_path / "g/facts.csv")
    assert (list(row), row["count"]) == (list(table.columns), "1")


def test_gephi_and_neo4j_get_the_columns_that_they_ask_for(tmp_path):
    write_graph(build_graph([works("A\\B; C", "Norvia")], symmetric=["works_for"]), tmp_path)
    assert [(tmp_path / name).read_text().splitlines()[:2] for name in ("gephi-nodes.csv", "gephi-edges.csv")] == [
        ["Id,Label,entity_type,mentions", r"e1,A\\B; C,Person,1"],
        [
            "Source,Target,Type,Kind,Id,Label,Weight,score,sentence",
            r"e1,e2,Undirected,works_for,t1,works_for,1,0.5,A\\B; C runs Norvia.",
        ],
    ]
    assert [(tmp_path / f"neo4j-{name}.csv").read_text().splitlines()[:2] for name in ("nodes", "relationships")] == [
        ["id:ID,name,mentions:int,spellings:string[],:LABEL", r'e1,A\B; C,1,"A\B, C",Person'],
        [":START_ID,:END_ID,:TYPE,count:int,score:float,sentence", r"e1,e2,works_for,1,0.5,A\B; C runs Norvia."],
    ]


def test_a_symmetric_relation_is_one_edge_whose_offsets_follow_its_ends():
    people = ("Mara", "Person"), ("Ilse", "Person")
    records = [
        marked("Mara met Ilse", *people, relations=[(0, 1, "met")]),
        marked("Ilse met Mara", *people, relations=[(1, 0, "met")]),
    ]
    assert build_graph(records).number_of_edges() == 2
    (edge,) = build_graph(records, symmetric=["met"]).edges.values()
    assert [row["head_start"] for row in edge["evidence"]] == [0, 9] and "score" not in edge


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("+47", "'+47"),
        ("-x", "'-x"),
        ("@x", "'@x"),
        ("\t=x", "'=x"),
        ("a;=1", "a;'=1"),
        ("上海",) * 2,
    ],
)
def test_a_spreadsheet_reads_every_cell_as_text(tmp_path, name, cell):
    write_graph(build_graph([works(name, "Norvia", id=name)]), tmp_path)
    (evidence,) = rows(tmp_path / "evidence.csv")
    assert evidence["head"] == evidence["record"] == rows(tmp_path / "entities.csv")[0]["name"] == cell
    assert evidence["quote"] == f"{cell} runs Norvia."
    assert (tmp_path / "triples.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_graphml_loads_again_whatever_the_text_holds(tmp_path):
    graph = build_graph([works("<Mara\x00&\ud83d>", "Norvia", id="\uffff"), works("Ilse", "Norvia", 1)])
    write_graph(graph, tmp_path)
    loaded = nx.read_graphml(tmp_path / "graph.graphml", force_multigraph=True)
    assert list(loaded.nodes(data="label")) == list(graph.nodes(data="name")) and list(loaded.edges) == list(
        graph.edges
    )
    assert (loaded.nodes["e1"]["labels"], loaded.edges["e3", "e2", "t2"]["label"]) == (":Person", "works_for")
    assert json.loads(loaded.edges["e3", "e2", "t2"]["evidence"]) == graph.edges["e3", "e2", "t2"]["evidence"]


def test_the_command_writes_all_files_or_none_and_replaces_only_when_asked(tmp_path, capsys):
    output = tmp_path / "graph"
    command = ["graph", saved(tmp_path / "found.jsonl", works("Mara", "Norvia")), "--output", str(output)]
    output.mkdir()
    (output / "graph.graphml").write_text("mine")
    assert main(command) == 1 and "--overwrite" in capsys.readouterr().err
    assert [path.read_text() for path in output.iterdir()] == ["mine"]
    assert main([*command, "--overwrite"]) == 0
    assert (output / "triples.csv").read_text(encoding="utf-8-sig").splitlines() == [
        "id,head,relation,tail,head_type,tail_type,head_id,tail_id,count,score",
        "t1,Mara,works_for,Norvia,Person,Org,e1,e2,1,0.5",
    ]
