"""The model card: Hub metadata, usage, labels, scores, settings and limits."""

import json
import re
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import jinja2
import yaml

from hf_wordpair.checkpoints.architectures import ARCHITECTURES, NAMES_BY_MODEL_TYPE
from hf_wordpair.formats.characters import one_line
from hf_wordpair.metrics import Scores
from hf_wordpair.metrics.formatting import score_cells
from hf_wordpair.metrics.scoring import RATES
from hf_wordpair.modeling.decoding import MAX_CANDIDATES, MAX_ENTITIES
from hf_wordpair.tokenization.splitting import TextRules
from hf_wordpair.tokenization.tokenization_extraction import MAX_TEXT_CHARACTERS, MAX_WORD_PIECES

# Those of a checkpoint's own code, which also runs on older Pythons than the package does.
REQUIREMENTS = ("torch>=2.6", "transformers>=5.16.1,<6")

_MODELS = {"wordpair": "word-pair", "mrc_i2dp": "MRC-I2DP"}
_METRICS = {
    "entities": "Entities, exact span and label",
    "relations_boundaries": "Relations, boundaries",
    "relations_strict": "Relations, strict",
}
_LIMITS = {
    "candidates": MAX_CANDIDATES,
    "entities": MAX_ENTITIES,
    "characters": MAX_TEXT_CHARACTERS,
    "word_pieces": MAX_WORD_PIECES,
}
_CHECKPOINT_REMARK = "  # this model's folder, or its name on the Hub"
_CHECKPOINT_LINE = re.compile(f'^checkpoint = "[^"\n]*"(?={_CHECKPOINT_REMARK})', re.MULTILINE)
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


def render_card(
    config: Mapping[str, Any],
    tokenizer_config: Mapping[str, Any],
    summary: Mapping[str, Any],
    *,
    dataset: str | None = None,
    credit: str | None = None,
    checkpoint: str = ".",
) -> str:
    """Return the card for a checkpoint's `config.json`, `tokenizer_config.json` and `training.json`.

    The one Hub repository that it links to is the config's `base_model_id`.

    Args:
        dataset: the name of the labelled data.
        credit: a paragraph of Markdown on where the data comes from. It is the one input that is not escaped.
        checkpoint: the folder or repository that the usage snippet opens.
    """
    has_relations = bool(config.get("relation_labels"))
    metrics = _METRICS if has_relations else {"entities": _METRICS["entities"]}
    scores = dict(sorted((summary.get("scores") or {}).items(), key=lambda split: split[0] != "test"))
    base_model = config.get("base_model_id") if _HUB_NAME.fullmatch(config.get("base_model_id") or "") else None
    title = f"{_MODELS[config['model_type']]} {'entity and relation' if has_relations else 'entity'} extractor"
    title = title[0].upper() + title[1:]
    model_settings = _model_settings(config)
    if not has_relations:
        model_settings.pop("relation_threshold", None)
    metadata = {
        "library_name": "transformers",
        "pipeline_tag": "token-classification",
        "base_model": base_model,
        "tags": ["hf-wordpair", "named-entity-recognition", *(["relation-extraction"] if has_relations else [])],
        "metrics": scores and list(RATES),
        "model-index": scores and [{"name": title, "results": _results(scores, metrics, dataset)}],
    }

    environment = jinja2.Environment(trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True)
    environment.filters.update(literal=_literal, cells=_score_cells, setting=_setting, thousands="{:,}".format)
    template = environment.from_string(files(__package__).joinpath("card.jinja").read_text(encoding="utf-8"))
    return template.render(
        metadata=yaml.safe_dump({key: value for key, value in metadata.items() if value}, sort_keys=False),
        title=title,
        base_model=base_model,
        dataset=dataset,
        credit=credit,
        requirements=REQUIREMENTS,
        checkpoint_line=_checkpoint_line(checkpoint) + _CHECKPOINT_REMARK,
        config=config,
        descriptions=tokenizer_config.get("descriptions") or {},
        window=tokenizer_config.get("window"),
        splits_words=TextRules(**tokenizer_config.get("text_rules", {})).splits_words,
        input_tokens=tokenizer_config.get("model_max_length"),
        metrics=metrics,
        scores=scores,
        summary=summary,
        settings={**(summary.get("settings") or {}), **model_settings},
        limits=_LIMITS,
    )


def name_repository(card: str, repo_id: str) -> str:
    """Point the usage snippet at a repository. Everything else stays as it was written or edited."""
    return _CHECKPOINT_LINE.sub(lambda _: _checkpoint_line(repo_id), card)


def _checkpoint_line(checkpoint: str) -> str:
    return f"checkpoint = {json.dumps(checkpoint, ensure_ascii=False)}"


def _results(scores: Mapping[str, Scores], metrics: Mapping[str, str], dataset: str | None) -> list[dict[str, Any]]:
    return [
        {
            "task": {"type": "token-classification", "name": "Named entity recognition"}
            if part == "entities"
            else {"type": "relation-extraction", "name": metric},
            # The type of a dataset is its Hub repository, if it has one.
            "dataset": {"type": "custom", "name": one_line(dataset or "Custom data"), "split": one_line(split)},
            "metrics": [
                {"type": rate, "name": f"{metric}: micro {rate}", "value": round(parts[part]["micro"][rate], 4)}
                for rate in RATES
            ],
        }
        for split, parts in scores.items()
        for part, metric in metrics.items()
    ]


def _model_settings(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return the single values that a user or calibration has set."""
    defined = ARCHITECTURES[NAMES_BY_MODEL_TYPE[config["model_type"]]].config.own_fields()
    names = [each.name for each in defined if each.metadata.keys() & {"help", "fitted"}]
    return {name: config[name] for name in names if isinstance(config.get(name), str | int | float)}


def _literal(value: object) -> str:
    """Return Markdown that shows a user's text as code, where nothing becomes markup or a link, even in a table."""
    text = one_line(str(value))
    if re.fullmatch(r"[^`|\\<$]+", text):
        return f"`{text}`"
    return "<code>{}</code>".format(re.sub(r"[!-/:-@\[-`{-~]", lambda mark: f"&#{ord(mark[0])};", text))


def _score_cells(values: Scores) -> str:
    return " | ".join(score_cells(values))


def _setting(value: object) -> str:
    return _literal(f"{value:.4g}" if isinstance(value, float) else value)
