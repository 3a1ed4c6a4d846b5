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
