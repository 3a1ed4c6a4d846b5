"""One sentence, with its labels, as each tool saves it."""

WORDS = ["Ingo", "Falk", "leads", "Téra", "Works", "today"]
TEXT = " ".join(WORDS)
MENTIONS = [("Ingo Falk", "PER"), ("Téra Works", "ORG")]
FACT = ("Ingo Falk", "leads", "Téra Works")

_SPANS = [(0, 9, "PER", "Ingo Falk"), (16, 26, "ORG", "Téra Works")]


def _objects(*keys):
    return [dict(zip(keys, span, strict=False)) for span in _SPANS]


def _mention(start, end, label, name):
    return {"mention": name, "position": [start, end], "type": label}


WITH_RELATION = {
    "tacred": {"token": WORDS, "relation": "leads", "subj_start": 0, "subj_end": 1, "subj_type": "PER"}
    | {"obj_start": 3, "obj_end": 4, "obj_type": "ORG"},
    "opennre": {"token": WORDS, "relation": "leads", "h": {"pos": [0, 2], "type": "PER"}}
    | {"t": {"pos": [3, 5], "type": "ORG"}},
    "opennre in characters": {"text": TEXT, "relation": "leads", "h": {"pos": [0, 9], "type": "PER"}}
    | {"t": {"name": "Téra Works", "pos": [16, 26], "type": "ORG"}},
    "klue-re": {
        "sentence": TEXT,
        "subject_entity": {"word": "Ingo Falk", "start_idx": 0, "end_idx": 8, "type": "PER"},
        "object_entity": {"word": "Téra Works", "start_idx": 16, "end_idx": 25, "type": "ORG"},
        "label": "leads",
    },
    **{
        f"glirel, ends {name}": {
            "tokenized_text": WORDS,
            "ner": [[0, 1 + more, "PER", "Ingo Falk"], [3, 4 + more, "ORG", "Téra Works"]],
            "relations": [
                {"head": _mention(0, 1 + more, "PER", "Ingo Falk"), "tail": _mention(3, 4 + more, "ORG", "Téra Works")}
                | {"relation_text": "leads"}
            ],
        }
        for name, more in (("inclusive", 0), ("exclusive", 1))
    },
    **{
        name: {
            "sents": [WORDS[:3], WORDS[3:]],
            "vertexSet": [
                [{"sent_id": 0, "pos": [0, 2], "type": "PER"}],
                [{"sent_id": 1, "pos": [0, 2], "type": "ORG"}],
            ],
            "labels": labels,
        }
        for name, labels in (
            ("docred", [{"h": 0, "t": 1, "r": "leads"}]),
            ("docred on the Hub", {"head": [0], "tail": [1], "relation_id": ["P1"], "relation_text": ["leads"]}),
        )
    },
    "bigbio": {
        "passages": [{"text": [TEXT], "offsets": [[0, len(TEXT)]]}],
        "entities": [{"id": kind, "type": kind, "text": [name], "offsets": [[a, b]]} for a, b, kind, name in _SPANS],
        "relations": [{"type": "leads", "arg1_id": "PER", "arg2_id": "ORG"}],
    },
    "bioc": {
        "passages": [
            {
                "offset": 0,
                "text": TEXT,
                "annotations": [
                    {"id": kind, "infons": {"type": kind}, "text": name, "locations": [{"offset": a, "length": b - a}]}
                    for a, b, kind, name in _SPANS
                ],
            }
        ],
        "relations": [{"infons": {"type": "leads"}, "nodes": [{"refid": "PER"}, {"refid": "ORG"}]}],
    },
    "gliner2": {
        "input": TEXT,
        "output": {
            "entities": {"PER": ["Ingo Falk"], "ORG": ["Téra Works"]},
            "relations": [{"leads": {"head": "Ingo Falk", "tail": "Téra Works"}}],
        },
    },
    "typed triples": {
        "text": TEXT,
        "spo_list": [
            {"subject": "Ingo Falk", "subject_type": "PER", "predicate": "leads"}
            | {"object": {"@value": "Téra Works"}, "object_type": {"@value": "ORG"}}
        ],
    },
    "tplinker": {
        "text": TEXT,
        "entity_list": [{"text": name, "type": label, "char_span": [a, b]} for a, b, label, name in _SPANS],
        "relation_list": [{"subj_char_span": [0, 9], "obj_char_span": [16, 26], "predicate": "leads"}],
    },
    "spans and triples": {"text": TEXT, "entities": _objects("start", "end", "type"), "triples": [list(FACT)]},
    "oneie": {
        "sentence": TEXT,
        "tokens": WORDS,
        "entity_mentions": [
            {"id": label, "text": name, "entity_type": label, "start": start, "end": start + 2}
            for start, (name, label) in zip((0, 3), MENTIONS, strict=True)
        ],
        "relation_mentions": [{"relation_type": "leads", "arguments": [{"entity_id": "PER"}, {"entity_id": "ORG"}]}],
    },
    "gliner2's answers": {
        "text": TEXT,
        "entities": {"PER": ["Ingo Falk"], "ORG": [{"text": "Téra Works", "start": 16, "end": 26}]},
        "relation_extraction": {"leads": [["Ingo Falk", "Téra Works"]]},
    },
    "other names, with ids": {
        "content": TEXT,
        "annotations": [each | {"id": each["tag"]} for each in _objects("begin", "end", "tag")],
        "relations": [{"from": "PER", "to": "ORG", "type": "leads"}],
    },
}
ENTITIES_ONLY = {
    "spacy": {"text": TEXT, "ents": _objects("start", "end", "label"), "spans": {}, "tokens": [{"start": 0, "end": 4}]},
    "spacy span group": {"text": TEXT, "spans": {"sc": _objects("start", "end", "label")}},
    "presidio": {"full_text": TEXT, "spans": _objects("start_position", "end_position", "entity_type", "entity_value")}
    | {"tokens": [], "tags": []},
    "typed": {"text": TEXT, "entities": _objects("start", "end", "type")},
    "span pairs": {"text": TEXT, "entities": [{"name": name, "span": [a, b], "type": x} for a, b, x, name in _SPANS]},
    "inclusive ends": {
        "text": TEXT,
        "entities": [{"start_idx": a, "end_idx": b - 1, "type": x, "entity": name} for a, b, x, name in _SPANS],
    },
    "inclusive ends with no text": {
        "text": TEXT,
        "spans": [{"begin": a, "end": b - 1, "tag": x} for a, b, x, _ in _SPANS],
    },
    "pipeline": {"text": TEXT, "entities": [each | {"word": "x"} for each in _objects("start", "end", "entity_group")]},
    "pipeline by token": {
        "text": TEXT,
        "entities": [
            {"start": start, "end": end, "entity": tag, "word": "##x", "score": 0.9}
            for start, end, tag in [
                (0, 2, "B-PER"),
                (2, 4, "B-PER"),
                (5, 9, "I-PER"),
                (16, 20, "B-ORG"),
                (21, 26, "I-ORG"),
            ]
        ],
    },
    "names": {"text": TEXT, "entities": [{"text": name, "type": label} for name, label in MENTIONS]},
    "words and tags": {"words": WORDS, "ner": ["B-PER", "I-PER", "O", "B-ORG", "I-ORG", "O"]},
    "a sentence of tags": {"text": TEXT, "labels": "B-PER I-PER O B-ORG I-ORG O"},
    "label studio": {
        "annotation_id": 1,
        "label": [{"start": a, "end": b, "text": name, "labels": [label]} for a, b, label, name in _SPANS],
        "text": TEXT,
    },
}
JSON_FORMS = WITH_RELATION | ENTITIES_ONLY
