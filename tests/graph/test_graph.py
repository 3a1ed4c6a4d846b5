import csv
import json

import networkx as nx
import pytest
from marked_records import marked, saved

from hf_wordpair.cli import main
from hf_wordpair.graph import build_graph, write_graph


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
        {"name": "René Voss", "type": "Person", "mentions": 3},
        {"name": "Norvia", "type": "Org", "mentions": 3},
        {"name": "Norvia", "type": "Place", "mentions": 1},
    ]


def test_an_edge_keeps_each_occurrence_and_its_best_score():
    (edge,) = build_graph([works("Mara", "Norvia", 0.9, id="a"), works("Mara", "Norvia", 0.6, " left ")]).edges.values()
    assert (edge["relation"], edge["count"], edge["score"]) == ("works_for", 2, 0.9)
    assert [(row["record"], row["quote"], row["score"], row["tail_start"]) for row in edge["evidence"]] == [
        ("a", "Mara runs Norvia.", 0.9, 10),
        ("2", "Mara left Norvia.", 0.6, 10),
    ]


def test_a_quote_from_a_long_text_is_short_and_holds_both_ends():
    (edge,) = build_graph([works("Mara", "Norvia", between=" It rained." * 500)]).edges.values()
    quote = edge["evidence"][0]["quote"]
    assert len(quote) < 250 and quote.startswith("Mara") and quote.endswith("Norvia.") and " … " in quote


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
    assert dict(loaded.nodes) == dict(graph.nodes) and list(loaded.edges) == list(graph.edges)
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
