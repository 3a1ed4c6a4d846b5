"""Write Label Studio tasks: gold as submitted annotations, and a model's answers as predictions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO
from xml.etree import ElementTree

from hf_wordpair.formats.characters import harmless
from hf_wordpair.formats.json_files import to_json, write_json_array
from hf_wordpair.formats.report import Report
from hf_wordpair.modeling.records import Record, labels_in

from .draft import Fields, other_keys
from .label_studio import ID_KEY, NAMES_KEY
from .losses import note_dropped_keys
from .provenance import LABELLER_KEY, LOWEST_SCORE_KEY, is_model_labelled


@dataclass
class Project:
    """The names in a project's labelling configuration. Label Studio shows no label under other names."""

    text_field: str = "text"
    to_name: str = "text"
    from_names: dict[str, str] = field(default_factory=dict)  # by label

    def from_name(self, label: str) -> str:
        return self.from_names.get(label) or next(iter(self.from_names.values()), "label")


def read_project(path: Path) -> Project:
    return parse_project(path.read_bytes(), str(path))


def parse_project(configuration: str | bytes, where: str) -> Project:
    try:
        view = ElementTree.fromstring(configuration)
    except ElementTree.ParseError as error:
        raise ValueError(f"{where}: not a labelling configuration in XML ({error})") from None
    texts = {text.get("name"): text.get("value", "").removeprefix("$") for text in view.iter("Text")}
    controls = [control for control in view.iter("Labels") if control.get("toName") in texts and control.get("name")]
    if not controls:
        raise ValueError(f"{where}: the configuration has no <Labels> whose toName is a <Text>")
    to_name = controls[0].attrib["toName"]
    from_names = {
        label.get("alias") or label.get("value", ""): control.attrib["name"]
        for control in controls
        if control.get("toName") == to_name
        for label in list(control.iter("Label")) or [control]
    }
    return Project(texts[to_name], to_name, from_names)


def _project_of(records: Sequence[Mapping[str, Any]]) -> Project:
    project = Project()
    for names in (record[NAMES_KEY] for record in records if isinstance(record.get(NAMES_KEY), dict)):
        project.text_field = names.get("text_field", project.text_field)
        project.to_name = names.get("to_name", project.to_name)
        project.from_names |= names.get("from_names", {})
    return project


def write(records: Sequence[Record], output: TextIO, report: Report, project: Project | None = None) -> None:
    """A text with no entity is gold only in the company of gold alone."""
    project = project or _project_of(records)
    is_scored = [is_model_labelled(each) or any("score" in item for item in each["relations"]) for each in records]
    are_all_gold = not any(is_scored) and any(record["entities"] for record in records)
    tasks = []
    for index, (record, scored) in enumerate(zip(records, is_scored, strict=True)):
        note_dropped_keys(record, report.place_of(record, index), "Label Studio", report, kept=record, scores_kept=True)
        renamed = {project.text_field: f"input_{project.text_field}", "text": project.text_field, "id": ID_KEY}
        kept = other_keys(
            dict(record), "entities", "relations", NAMES_KEY, LABELLER_KEY
        )  # a submitted answer is a person's
        task: Fields = {"data": {renamed.get(key, key): value for key, value in kept.items()}}
        answer = {"result": list(results_of(record, project))}
        if are_all_gold or (record["entities"] and not scored):
            task["annotations"] = [answer]
        else:
            task["predictions"] = [
                {"model_version": "hf-wordpair"} | other_keys({"score": kept.get(LOWEST_SCORE_KEY)}) | answer
            ]
        tasks.append(to_json(task))
    write_json_array(tasks, output)


def labelling_configuration(records: Sequence[Record]) -> str:
    """Return the XML of a project that shows these records' tasks."""
    project, (entity_labels, relation_labels) = _project_of(records), labels_in(records)
    view, controls = ElementTree.Element("View"), {}
    if relation_labels:
        relations = ElementTree.SubElement(view, "Relations")
        for label in sorted(relation_labels):
            ElementTree.SubElement(relations, "Relation", value=harmless(label))
    for label in sorted(entity_labels):
        if (name := project.from_name(label)) not in controls:
            controls[name] = ElementTree.SubElement(view, "Labels", name=name, toName=project.to_name)
        ElementTree.SubElement(controls[name], "Label", value=harmless(label))
    ElementTree.SubElement(view, "Text", name=project.to_name, value=f"${project.text_field}")
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode") + "\n"


def results_of(record: Record, project: Project) -> Iterator[Fields]:
    for index, entity in enumerate(record["entities"]):
        start, end = entity["start"], entity["end"]
        value = {"start": start, "end": end, "text": record["text"][start:end], "labels": [entity["label"]]}
        names = {"from_name": project.from_name(entity["label"]), "to_name": project.to_name}
        yield {"id": f"e{index}", **names, "type": "labels", "value": value} | _score(entity)
    for relation in record["relations"]:
        ends = {"from_id": f"e{relation['head']}", "to_id": f"e{relation['tail']}"}
        yield ends | {"type": "relation", "direction": "right", "labels": [relation["label"]]} | _score(relation)


def _score(item: Mapping[str, Any]) -> Fields:
    return other_keys({"score": item.get("score")})
