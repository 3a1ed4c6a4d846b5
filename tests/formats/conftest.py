import json

import pytest

from hf_wordpair.formats import Report, read_records


class Reading:
    """What one read gave, in forms that are short to assert on."""

    def __init__(self, *sources, **options):
        self.report = Report()
        self.records = read_records(*sources, report=self.report, **options)
        self.texts = [record["text"] for record in self.records]
        self.spans = [(e["start"], e["end"], e["label"]) for record in self.records for e in record["entities"]]
        self.mentions = [(e["text"], e["label"]) for record in self.records for e in record["entities"]]
        self.relations = [
            (record["entities"][r["head"]]["text"], r["label"], record["entities"][r["tail"]]["text"])
            for record in self.records
            for r in record["relations"]
        ]

    def count(self, phrase):
        return sum(count for finding, count in self.report.counts.items() if phrase in finding)


@pytest.fixture
def read():
    return Reading


@pytest.fixture
def save(tmp_path):
    """Write bytes, text, or rows as JSON Lines, and return the path."""

    def save(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def record():
    entities = [
        {"start": 0, "end": 9, "label": "Person", "text": "Mara Voss"},
        {"start": 15, "end": 21, "label": "Org", "text": "Norvia"},
    ]
    return {
        "text": "Mara Voss runs Norvia",
        "entities": entities,
        "relations": [{"head": 0, "tail": 1, "label": "runs"}],
    }
