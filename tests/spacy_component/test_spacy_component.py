from importlib import import_module

import pytest
from marked_records import marked

import hf_wordpair

spacy = pytest.importorskip("spacy")
import_module("hf_wordpair.spacy_component")

TEXT = "🚀 Mara Voss runs  Norvia Labs."
ENTITIES = ("Mara Voss", "Person", 0.9), ("Norvia", "Place", 0.7), ("Norvia Labs", "Org", 0.8)
ANSWERS = {
    TEXT: marked(TEXT, *ENTITIES, relations=[(0, 2, "runs", 0.6)]),
    "Ask @Zentrix now": marked("Ask @Zentrix now", ("Zentrix", "Org", 0.9)),
    "": marked(""),
}


@pytest.fixture
def calls(monkeypatch):
    """Replaces the model with fixed answers, and lists what the component asks for."""
    calls = []

    def extract(texts, **options):
        calls.append((texts, options))
        return ANSWERS[texts] if isinstance(texts, str) else [ANSWERS[text] for text in texts]

    monkeypatch.setitem(vars(hf_wordpair), "load", lambda checkpoint: calls.append(checkpoint) or extract)
    return calls


def pipeline(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("hf_wordpair", config={"checkpoint": "my-model", **config})
    return nlp


def triples(doc):
    return [(head.text, label, tail.text, score) for head, label, tail, score in doc._.wordpair_relations]


def test_nested_entities_become_spans_and_relations_join_them(calls):
    doc = pipeline()(TEXT)
    assert [(span.text, span.label_) for span in doc.spans["hf_wordpair"]] == [entity[:2] for entity in ENTITIES]
    assert triples(doc) == [("Mara Voss", "runs", "Norvia Labs", 0.6)]


def test_the_model_loads_once_on_first_use_and_gets_batches_and_options(calls):
    nlp = pipeline(threshold=0.3, flat=False)
    assert calls == []
    docs = list(nlp.pipe([TEXT, "", TEXT], batch_size=2))
    options = {"threshold": 0.3, "flat": False}
    assert calls == ["my-model", ([TEXT, ""], options), ([TEXT], options)]
    assert [len(triples(doc)) for doc in docs] == [1, 0, 1]


def test_an_entity_inside_a_token_is_widened_with_a_warning_and_keeps_its_offsets(calls):
    with pytest.warns(UserWarning, match="widened"):
        group = (doc := pipeline()("Ask @Zentrix now")).spans["hf_wordpair"]
    assert [span.text for span in group] == ["@Zentrix"]
    assert [doc.text[entity["start"] : entity["end"]] for entity in group.attrs["entities"]] == ["Zentrix"]


def test_the_pipeline_and_its_documents_survive_saving(calls, tmp_path):
    pipeline(labels=["Org"]).to_disk(tmp_path)
    doc = spacy.load(tmp_path)(TEXT)
    assert calls[-1] == (TEXT, {"labels": ["Org"]})
    stored = spacy.tokens.DocBin(docs=[doc]).to_bytes()
    (loaded,) = spacy.tokens.DocBin().from_bytes(stored).get_docs(spacy.blank("en").vocab)
    assert triples(loaded) == triples(doc) != []
