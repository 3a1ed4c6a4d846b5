import pytest

TEXT = "Mara Voss runs Norvia"


def region(key, start, end, *labels):
    return {
        "id": key,
        "type": "labels",
        "value": {"start": start, "end": end, "text": TEXT[start:end], "labels": labels},
    }


def task(*annotations, **keys):
    return {"data": {"text": TEXT}, "annotations": list(annotations)} | keys


MARA, NORVIA = region("m", 0, 9, "Person"), region("n", 15, 21, "Org")


def test_label_studio_tells_unlabelled_tasks_from_empty_ones(read, save):
    waiting = task(predictions=[{"result": [MARA]}], drafts=[{"result": [MARA]}])
    tasks = [task({"result": [MARA]})] * 295 + [task({"result": []})] * 5 + [waiting] * 700
    result = read(save("export.json", tasks))
    assert (len(result.records), len(result.spans), result.count("nobody has labelled")) == (300, 295, 700)


def test_a_skipped_label_studio_task_is_counted(read):
    result = read([task({"result": [MARA]}), task({"result": [], "was_cancelled": True})])
    assert (len(result.records), result.count("skipped")) == (1, 1)


def test_ground_truth_wins_and_then_the_latest_answer(read):
    early, late = {"result": [MARA], "updated_at": "2024-01-01"}, {"result": [NORVIA], "updated_at": "2024-02-01"}
    result = read([task(late, early), task(early | {"ground_truth": True}, late), task(late, late)])
    assert [text for text, _ in result.mentions] == ["Norvia", "Mara Voss", "Norvia"]
    assert (result.count("which disagree"), result.count("which agree")) == (2, 1)


@pytest.mark.parametrize(
    ("direction", "heads"), [("right", ["Mara Voss"]), ("left", ["Norvia"]), ("bi", ["Mara Voss", "Norvia"])]
)
def test_a_label_studio_relation_follows_its_arrow(read, direction, heads):
    relation = {"type": "relation", "from_id": "m", "to_id": "n", "direction": direction, "labels": ["runs"]}
    assert [head for head, _, _ in read([task({"result": [relation, MARA, NORVIA]})]).relations] == heads


def test_the_labelled_field_is_found_under_any_name(read):
    (record,) = read([task({"result": [MARA]}, data={"source": "a newspaper", "body": TEXT})]).records
    assert (record["text"], record["source"]) == (TEXT, "a newspaper")


def test_json_min_names_the_export_that_has_relations(read):
    answered = {"text": TEXT, "annotator": 1, "annotation_id": 4}
    result = read([{"id": 1, "text": TEXT}, answered | {"id": 2, "ner": [MARA["value"]]}, answered | {"id": 3}])
    assert (len(result.records), result.mentions) == (2, [("Mara Voss", "Person")])
    assert result.count("no relations (Label Studio's JSON export has them)") == 2


def test_doccano_is_read_in_both_forms(read, record):
    spans = [(7, 0, 9, "Person"), (3, 15, 21, "Org")]
    entities = [dict(zip(("id", "start_offset", "end_offset", "label"), span, strict=True)) for span in spans]
    full = {
        "text": TEXT,
        "entities": entities,
        "relations": [{"from_id": 7, "to_id": 3, "type": "runs"}],
        "Comments": [],
    }
    assert read([full]).records == [record]
    assert read([{"text": TEXT, "label": [list(span[1:]) for span in spans]}]).records == [record | {"relations": []}]


def test_an_empty_doccano_text_is_kept_only_on_request(read):
    rows = [{"text": "Not opened yet.", "label": []}, {"text": TEXT, "label": [[0, 9, "Person"]]}]
    assert (read(rows).texts, read(rows).count("--keep_empty")) == ([TEXT], 1)
    assert len(read(rows, keep_empty=True).records) == 2


def test_doccano_files_of_several_people_give_each_text_once(read, save, tmp_path):
    for name, labels in (("a", [[0, 9, "Person"]]), ("b", [[15, 21, "Org"]]), ("c", [])):
        save(f"{name}.jsonl", [{"id": 1, "text": TEXT, "label": labels}])
    result = read(tmp_path)
    assert (result.mentions, result.count("which disagree")) == ([("Norvia", "Org")], 1)


def test_prodigy_gives_only_accepted_answers(read, record):
    mara, norvia = record["entities"]
    arrows = [{"head_span": mara, "child_span": end, "label": "runs"} for end in (norvia, {"start": 10, "end": 14})]
    labelled = {"text": TEXT, "spans": [mara, norvia], "relations": arrows, "_input_hash": 1}
    rows = [labelled | {"answer": answer} for answer in ("accept", "reject", "ignore")]
    rows += [labelled, labelled | {"answer": "accept", "_view_id": "ner"}, {"text": "No names.", "answer": "accept"}]
    result = read(rows)
    assert result.records == [record, {"text": "No names.", "entities": [], "relations": []}]
    findings = ("rejected", "skipped", "nobody has labelled", "yes-or-no", "not an entity")
    assert [result.count(finding) for finding in findings] == [1] * 5


def test_a_reviewer_s_verdict_outranks_the_date(read):
    accepted = {"result": [MARA], "updated_at": "2024-01-01", "last_action": "accepted"}
    later = {"result": [NORVIA], "updated_at": "2024-02-01"}
    rejected = [later | {"last_action": "rejected"}, later | {"reviews": [{"accepted": False}]}]
    result = read([task(accepted, rejected[0]), task(accepted, later), task(*rejected)])
    assert (result.mentions, result.count("a reviewer rejected")) == ([("Mara Voss", "Person")] * 2, 3)


STALE = {"result": [MARA | {"value": MARA["value"] | {"text": "Ingo Falk"}}]}


def test_a_stale_task_is_left_out_by_its_id_unless_that_is_common(read):
    sound = [task({"result": [MARA]}, id=number) for number in range(10)]
    result = read([*sound, task(STALE, id=77)])
    assert (len(result.records), result.count("do not fit their text")) == (10, 1)
    assert "task 77" in str(result.report)
    with pytest.raises(ValueError, match=r"task 20: .*stored as 'Ingo Falk'.*\(5 of 15 task"):
        read([*sound, *(task(STALE, id=number) for number in range(20, 25))])


@pytest.mark.parametrize("address", ["/data/upload/1/memo.txt", "s3://bucket/memo.txt"])
def test_a_task_that_holds_a_path_says_so(read, address):
    with pytest.raises(ValueError, match="holds a path"):
        read([task({"result": [MARA]}, data={"text": address})])


def test_a_task_labelled_in_html_is_no_negative(read):
    value = {"start": "/p[1]", "end": "/p[1]", "startOffset": 0, "endOffset": 9, "hypertextlabels": ["Person"]}
    page = task({"result": [{"type": "hypertextlabels", "value": value}]}, data={"page": f"<p>{TEXT}</p>"})
    result = read([page, task({"result": [MARA]})])
    assert (result.texts, result.count("labelled in HTML")) == ([TEXT], 1)


@pytest.mark.parametrize("order", [1, -1])
def test_a_later_export_replaces_an_earlier_one(read, save, order):
    def export(name, date, *answers):
        return save(name, [task(each | {"updated_at": date}, id=number) for number, each in enumerate(answers)])

    early = export("may.json", "2024-05-01", {"result": [MARA]}, {"result": [MARA]}, {"result": [MARA]})
    late = export("june.json", "2024-06-01", {"result": [NORVIA]}, {"result": [MARA], "last_action": "rejected"})
    for result in (read(*[early, late][::order]), read(early.parent)):
        assert sorted((each["id"], each["entities"][0]["text"]) for each in result.records) == [
            (0, "Norvia"),
            (2, "Mara Voss"),
        ]
        assert result.count("replaced: earlier versions") == 2


def test_doccano_s_unit_is_told_from_the_whole_file(read):
    hindi = [{"text": "मीरा कल पुणे गई", "label": [[0, 2, "Person"], [6, 8, "Loc"]]}]
    assert read(hindi).mentions == [("मीरा", "Person"), ("पुणे", "Loc")]
    emoji = [{"text": "🚀 Oslo grew", "label": [[3, 7, "Loc"]]}, {"text": "🚀上海很大", "label": [[2, 4, "Loc"]]}]
    assert read(emoji).mentions == [("Oslo", "Loc"), ("上海", "Loc")]
