import pytest


@pytest.fixture
def brat(save):
    def brat(text, annotations, name="doc"):
        save(f"{name}.txt", text)
        return save(f"{name}.ann", annotations)

    return brat


@pytest.mark.parametrize("offsets", ["7 14", "8 15"])
def test_brat_offsets_may_count_a_crlf_either_way(read, brat, offsets):
    annotations = f"T1\tOrg {offsets}\tZentrix\n"
    assert read(brat("Report\r\nZentrix grew.", annotations)).spans == [(8, 15, "Org")]
    assert read(brat("Report\nZentrix grew.", annotations)).spans == [(7, 14, "Org")]


@pytest.mark.parametrize("offsets", ["0 7", "1 8"])
def test_brat_offsets_may_count_a_byte_order_mark(read, brat, offsets):
    assert read(brat("\ufeffZentrix grew.", f"T1\tOrg {offsets}\tZentrix")).spans == [(0, 7, "Org")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("T2\tOrg 9 16\tZentrix", "stored as 'Zentrix'"),
        ("T1\tOrg 8 15\tZentrix", "two entities have the id"),
        ("R1\tin Arg1:T1 Arg2:T9", "does not exist"),
        ("T2\tOrg 8", "not a brat annotation"),
    ],
)
def test_a_faulty_brat_line_is_named(read, brat, line, cause):
    with pytest.raises(ValueError, match=rf"doc\.ann, line 2.*{cause}"):
        read(brat("Report\r\nZentrix grew.", f"T1\tKind 0 6\tReport\n{line}\n"))


def test_fragments_across_a_line_end_are_one_entity(read, brat):
    assert read(brat("Zentrix\nLabs", "T1\tOrg 0 7;8 12\tZentrix Labs\n")).spans == [(0, 12, "Org")]


def test_a_discontinuous_entity_is_reported_with_its_relations(read, brat):
    annotations = "T1\tWine 0 3;14 18\tred wine\nT2\tWine 8 18\twhite wine\nR1\tand Arg1:T1 Arg2:T2\n"
    result = read(brat("red and white wine", annotations))
    assert (result.mentions, result.relations) == ([("white wine", "Wine")], [])
    assert (result.count("discontinuous"), result.count("relations of an entity")) == (1, 1)


def test_equivalents_become_pairs_and_other_lines_are_counted(read, brat):
    annotations = "T1\tX 0 1\ta\nT2\tX 2 3\tb\nT3\tX 4 5\tc\n*\tSame T1 T2 T3\nA1\tNegated T1\nE1\tX:T1\n"
    result = read(brat("a b c", annotations))
    assert result.relations == [("a", "Same", "b"), ("a", "Same", "c"), ("b", "Same", "c")]
    assert result.count("not used: brat") == 2


def test_a_brat_folder_leaves_out_what_may_be_unlabelled(read, brat, save, tmp_path):
    brat("Oslo", "T1\tLoc 0 4\tOslo\n", "news/test 10")
    brat("Rome", "T1\tLoc 0 4\tRome\n", "news/test 9")
    brat("Not opened yet.", "", "news/training day")
    save("no labels.txt", "So I left.")
    result = read(tmp_path)
    assert result.texts == ["Rome", "Oslo"]
    assert (result.count("may be unlabelled"), result.count("not read")) == (1, 1)
    assert len(read(tmp_path, keep_empty=True).records) == 3


def test_either_brat_file_names_the_document(read, save):
    text, labels = save("É 1.TXT", "Oslo"), save("É 1.ANN", "T1\tLoc 0 4\tOslo\r\n")
    assert read(text).spans == read(labels).spans == [(0, 4, "Loc")]
    with pytest.raises(ValueError, match="side by side"):
        read(save("alone.ann", "T1\tLoc 0 4\tOslo\n"))


def test_pubtator_gives_mentions_and_reports_concept_relations(read, save):
    lines = [
        "7|t|Zentrol trial.",
        "7|a|It eased gout.",
        "7\t0\t7\tZentrol\tDrug\tD1",
        "7\t24\t28\tgout\tIll",
        "7\tCID\tD1\tD2",
    ]
    result = read(save("a.txt", "\n".join(lines)))
    assert result.mentions == [("Zentrol", "Drug"), ("gout", "Ill")]
    assert (result.relations, result.count("join concepts")) == ([], 1)


@pytest.mark.parametrize("offsets", ["7\t11", "8\t12"])
def test_a_space_after_a_pubtator_title_may_be_counted_or_not(read, save, offsets):
    assert read(save("a.txt", f"7|t|Trial. \n7|a|Gout eased.\n7\t{offsets}\tGout\tIll\n")).mentions == [("Gout", "Ill")]


WEBANNO = """#FORMAT=WebAnno TSV 3.3
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue|coarseValue
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value
#T_SP=webanno.custom.Mood|
#T_RL=webanno.custom.Link|label|BT_de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity


#Text=🚀 Oslo Works grew.
1-1\t0-2\t🚀\tSYM\t*\t_\t_\t*\t_\t_\t
1-2\t3-7\tOslo\tNNP\t*\t*[1]|*[2]\tORG[1]|LOC[2]\t_\tworks\\_for|in\t2-1[0_1]|1-2[1_2]\t
1-3\t8-13\tWorks\tNNP\t*\t*[1]\tORG[1]\t_\t_\t_\t
1-4\t14-19\tgrew.\t_\t_\t_\t_\t_\t_\t_\t

#Text=Ingo leads Bergen-based staff
2-1\t20-24\tIngo\t_\t_\t*\tPER\t_\t_\t_\t
2-2\t25-30\tleads\t_\t_\t_\t_\t_\t_\t_\t
2-3\t31-43\tBergen-based\t_\t_\t*[3]\tLOC[3]\t_\t_\t_\t
2-3.1\t31-37\tBergen\t_\t_\t*[3]\tLOC[3]\t_\t_\t_\t
2-4\t44-49\tstaff\t_\t_\t_\t_\t_\t_\t_\t
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_webanno_gives_a_document_with_stacked_entities_and_relations(read, save, line_end):
    result = read(save("a.tsv", WEBANNO.replace("\n", line_end)))
    assert result.texts == ["🚀 Oslo Works grew. Ingo leads Bergen-based staff"]
    assert result.mentions == [
        ("🚀", "Mood"),
        ("Oslo", "LOC"),
        ("Oslo Works", "ORG"),
        ("Ingo", "PER"),
        ("Bergen", "LOC"),
    ]
    assert result.relations == [("Ingo", "works_for", "Oslo Works"), ("Oslo Works", "in", "Oslo")]


def test_bioc_xml_is_read_in_bytes_and_across_passages(read, save):
    def passage(offset, text, start, name):
        location = f'<location offset="{start}" length="{len(name.encode())}"/>'
        annotation = f'<annotation id="{start}"><infon key="type">X</infon>{location}<text>{name}</text></annotation>'
        return f"<passage><offset>{offset}</offset><text>{text}</text>{annotation}</passage>"

    passages = passage(0, "Café Téra.", 6, "Téra") + passage(13, "É &amp; Oslo", 18, "Oslo")
    start = '<?xml version="1.0"?>\n<!DOCTYPE collection SYSTEM "BioC.dtd">\n<collection>'
    result = read(save("a.xml", f"{start}<document><id>7</id>{passages}</document></collection>"))
    assert (result.texts[0].split(), result.mentions) == (
        ["Café", "Téra.", "É", "&", "Oslo"],
        [("Téra", "X"), ("Oslo", "X")],
    )
    with pytest.raises(ValueError, match=r"b\.xml: not valid XML"):
        read(save("b.xml", f"{start}<document>{passages}"))
