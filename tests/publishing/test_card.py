import json
import random
import re
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt
from tiny import record

from hf_wordpair.metrics import score
from hf_wordpair.modeling.decoding import MAX_ENTITIES
from hf_wordpair.publishing import render_card
from hf_wordpair.publishing.card import name_repository

CONFIG = {
    "model_type": "wordpair",
    "base_model_id": "FacebookAI/roberta-base",
    "entity_labels": ["Org", "Person"],
    "relation_labels": ["works_for"],
}
GOLD = record("[Mara|Person] runs [Quill|Org].", (0, "works_for", 1))
MISLABELLED = record("[Mara|Org] runs [Quill|Org].", (0, "works_for", 1))
SUMMARY = {"scores": {"validation": score([GOLD], [GOLD]), "test": score([GOLD], [MISLABELLED])}}


def page(card):
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(ModelCard(card).text)
    return ElementTree.fromstring(f"<body>{html}</body>")


def rows(card):
    return [["".join(cell.itertext()) for cell in row] for row in page(card).iter("tr")]


def test_the_metadata_gives_the_base_model_and_each_score_under_its_exact_name():
    data = ModelCard(render_card(CONFIG, {}, SUMMARY, dataset="News: 2024")).data
    assert (data.base_model, data.library_name) == ("FacebookAI/roberta-base", "transformers")
    assert "relation-extraction" in data.tags
    assert {result.dataset_name for result in data.eval_results} == {"News: 2024"}
    f1 = [r for r in data.eval_results if (r.dataset_split, r.metric_type) == ("test", "f1")]
    assert {result.metric_name: result.metric_value for result in f1} == {
        "Entities, exact span and label: micro f1": 0.5,
        "Relations, boundaries: micro f1": 1.0,
        "Relations, strict: micro f1": 0.0,
    }


def test_each_label_has_its_scores_with_the_test_data_first():
    scored = [row for row in rows(render_card(CONFIG, {}, SUMMARY)) if row[0] == "Org" and len(row) > 1]
    assert [[cell.split()[0] for cell in row] for row in scored] == [
        ["Org", "50.0", "100.0", "66.7", "1", "2", "1"],
        ["Org", *["100.0"] * 3, "1", "1", "1"],
    ]
    assert scored[1][1] == "100.0 (6-100)"


def test_an_entity_model_with_no_summary_gets_a_card_that_claims_no_score_and_no_relation():
    card = render_card({"model_type": "mrc_i2dp", "entity_labels": ["Org"], "max_span_pieces": 9}, {}, {})
    assert ModelCard(card).data.to_dict().keys() == {"library_name", "pipeline_tag", "tags"}
    assert "No scores were recorded" in card
    assert "at most 10 tokens" in card
    assert "relation" not in card.lower()


def test_the_card_links_only_to_the_base_model_and_to_what_the_credit_names():
    card = render_card(CONFIG, {}, SUMMARY, dataset="owner/news", credit="By [its authors](https://example.org).")
    links = [link.get("href") for link in page(card).iter("a")]
    assert links == ["https://huggingface.co/FacebookAI/roberta-base", "https://example.org"]
    assert ModelCard(card).data.datasets is None


@pytest.mark.parametrize("name", [None, "/home/mara/encoder", "../encoder", "a)[b](c"])
def test_a_base_model_that_is_no_hub_name_is_left_out(name):
    assert render_card({**CONFIG, "base_model_id": name}, {}, {}) == render_card(
        {key: value for key, value in CONFIG.items() if key != "base_model_id"}, {}, {}
    )


def test_labels_descriptions_and_names_stay_text():
    pieces = [
        *"|`\\*_$&#<>\"' \né",
        "<b>",
        "</code>",
        "&amp;",
        "[a](b)",
        "~~",
        "{{ 1 }}",
        "\n---\n",
        "```",
        "www.a.org",
    ]
    generator = random.Random(0)

    def card_with(text):
        labels = {"entity_labels": [text], "relation_labels": [text], "relation_arguments": {text: [[text, text]]}}
        entities = [{"start": start, "end": start + 1, "label": text} for start in (0, 1)]
        gold = [{"text": "ab", "entities": entities, "relations": [{"head": 0, "tail": 1, "label": text}]}]
        summary = {"scores": {text: score(gold, gold)}}
        return render_card({**CONFIG, **labels}, {"descriptions": {text: text}}, summary, dataset=text)

    plain = list(page(card_with("PLAIN")).iter())
    for _ in range(30):
        text = "".join(generator.choices(pieces, k=generator.randint(1, 5))) + generator.choice("x\\`")
        shown, card = " ".join(text.split()), card_with(text)
        assert [(each.tag, each.text) for each in page(card).iter()] == [
            (each.tag, shown if each.text == "PLAIN" else each.text) for each in plain
        ]
        assert ModelCard(card).data.eval_results[0].dataset_name == shown


def test_a_card_that_was_pushed_before_is_pointed_at_its_new_repository():
    card = render_card(CONFIG, {}, {}, checkpoint="mara/old")
    assert name_repository(card, "idris/new") == card.replace("mara/old", "idris/new") != card


def test_a_trained_checkpoints_card_has_its_labels_settings_and_limits(either_checkpoint):
    card = (either_checkpoint / "README.md").read_text(encoding="utf-8")
    window = json.loads((either_checkpoint / "tokenizer_config.json").read_bytes())["window"]
    threshold = str(json.loads((either_checkpoint / "config.json").read_bytes())["entity_threshold"])
    assert all(row in rows(card) for row in (["Person"], ["steps", "300"], ["entity_threshold", threshold]))
    assert f"{window['words']} words" in card
    assert f"over {MAX_ENTITIES} entities" in card


def test_the_snippet_runs_as_it_is_in_the_checkpoints_folder(python, folder):
    (snippet,) = re.findall("```python(.*?)```", (folder / "README.md").read_text(encoding="utf-8"), re.DOTALL)
    printed = python("-c", f"import os; os.chdir({str(folder)!r})\n{snippet}\nprint(record['text'])").stdout
    assert printed.endswith("Your text, of any length.\n")


def test_a_checkpoint_asks_for_torch_and_for_the_transformers_that_the_package_does(checkpoint):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    needed = ["torch>=2.6", *(each for each in project["dependencies"] if each.startswith("transformers"))]
    assert (checkpoint / "requirements.txt").read_text().split() == needed
