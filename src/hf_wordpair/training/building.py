"""A model and a tokenizer for some labelled data, from an encoder or from one of our checkpoints."""

import logging
import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoModel, AutoTokenizer, PreTrainedModel

from hf_wordpair.checkpoints.architectures import ARCHITECTURES, NAMES_BY_MODEL_TYPE
from hf_wordpair.checkpoints.loading import load_model, read_config
from hf_wordpair.data.reach import learn_text_rules, learn_window_shape
from hf_wordpair.data.schema import learn_schema
from hf_wordpair.formats import Report, read_records
from hf_wordpair.formats.labelled.label_map import unapplied
from hf_wordpair.modeling.configuration_extraction import ExtractionConfig
from hf_wordpair.modeling.modeling_extraction import ExtractionModel
from hf_wordpair.modeling.records import Record
from hf_wordpair.modeling.table_heads import LabelScores
from hf_wordpair.tokenization.tokenization_extraction import ExtractionTokenizer

logger = logging.getLogger(__name__)


class UnusedSettingWarning(UserWarning, ValueError):
    """A setting was given that the model has no use for. The command line raises it."""


def build(
    model_name_or_path: str | os.PathLike[str],
    data: Iterable[Mapping[str, Any]],
    architecture: str | None = None,
    descriptions: Mapping[str, str] | None = None,
    window_words: int | None = None,
    constraints: bool = True,
    **settings: Any,
) -> tuple[ExtractionModel, ExtractionTokenizer]:
    """Return a model and a tokenizer for the labels in `data`, ready to train.

    Args:
        model_name_or_path: a pretrained encoder, or one of our checkpoints, to which new labels are added.
        data: labelled texts, as a `datasets.Dataset` or a list.
        architecture: `"wordpair"` or `"mrc"`. By default a checkpoint's own, and otherwise `"wordpair"`.
        descriptions: plain words for labels: MRC-I2DP's queries, and where the word-pair model's markers start.
        window_words: the most words in one window. By default it follows the data.
        constraints: whether answers keep to the overlaps and the pairs of labels that the data shows.
        settings: fields of the architecture's config. Give as `label_map` the one that `data` was read with.

    >>> model, tokenizer = build("FacebookAI/roberta-base", read_records("train.jsonl"), table="single")
    """
    name = os.fspath(model_name_or_path)
    trained_as = NAMES_BY_MODEL_TYPE.get(read_config(name).get("model_type", ""))
    architecture = architecture or trained_as or "wordpair"
    _check_settings(architecture, settings)
    classes = ARCHITECTURES[architecture]
    changed = {key for key, value in settings.items() if value != getattr(classes.config, key, None)}
    changed |= {"descriptions"} if descriptions else set()
    records = _learnable(read_records(data, report=Report()), architecture)

    trained = None
    if trained_as is None:
        encoder = _load_encoder(name)
        base_tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        settings = {**learn_schema(records), "base_model_id": None if Path(name).exists() else name, **settings}
    else:
        trained, base_tokenizer = load_model(name)
        defined = _settable(type(trained.config))
        kept = {key: getattr(trained.config, key) for key in defined}
        if architecture != trained_as or any(
            defined[key].get("fixed") and kept[key] != settings[key] for key in settings
        ):
            raise ValueError(f"{name} is a trained {trained_as} model, whose architecture and sizes cannot change.")
        encoder = trained.float().encoder
        asked = settings.get("label_map", {})
        own = {*trained.config.entity_labels, *trained.config.relation_labels}
        if lost := sorted(old for old, new in unapplied(asked, kept["label_map"]).items() if new and old in own):
            raise ValueError(f"{name} has the labels {lost}, which cannot be renamed. Rename the data's to match.")
        settings["label_map"] = {**kept["label_map"], **asked}
        settings = {**kept, **learn_schema(records, trained.config), **settings}
        descriptions = {**base_tokenizer.descriptions, **(descriptions or {})}

    if not constraints:
        settings |= {"overlap": "any", "multi_label": True, "relation_arguments": {}}
    rules = learn_text_rules(records, base_tokenizer.rules if trained else None)
    window = asdict(learn_window_shape(records, rules, window_words))
    if trained is not None:
        window = {key: max(size, getattr(base_tokenizer.window_shape, key)) for key, size in window.items()}
        window["words"] = window_words or window["words"]

    labels = {key: settings.pop(key) for key in ("entity_labels", "relation_labels")}
    config = classes.config(**labels, **settings)
    _check_savable([*config.entity_labels, *config.relation_labels, *(descriptions or {}).values()])
    for key, need in config.unused_settings().items():
        if key in changed:
            warnings.warn(f"{key} has no effect on this model: it needs {need}.", UnusedSettingWarning, stacklevel=2)
    if unknown := sorted(set(descriptions or ()) - {*config.entity_labels, *config.relation_labels}):
        logger.warning("These described labels are not in the training data, and are not used: %s", unknown)
    tokenizer = classes.tokenizer.from_encoder(
        base_tokenizer,
        descriptions={label: text for label, text in (descriptions or {}).items() if label not in unknown},
        window=window,
        text_rules=asdict(rules),
        model_max_length=_longest_input(encoder),
        **labels,
        **({"one_pass": config.one_pass} if architecture == "mrc" else {"table": config.table}),
    )
    model = classes.model.from_encoder(encoder, tokenizer, **settings)
    if trained is not None:
        _copy_head(trained, model)
        model.name_or_path = name
    return model, tokenizer


def remembered_label_map(model_name_or_path: str | os.PathLike[str]) -> dict[str, str | None]:
    config = read_config(os.fspath(model_name_or_path))
    return config.get("label_map", {}) if config.get("model_type") in NAMES_BY_MODEL_TYPE else {}


def _settable(config_class: type[ExtractionConfig]) -> dict[str, Mapping[str, Any]]:
    """Return the metadata of each field that `build` takes."""
    made_here = ("encoder_config", "format_version", "vocabulary_digest")
    return {each.name: each.metadata for each in config_class.own_fields() if each.name not in made_here}


def _check_settings(architecture: str, settings: Mapping[str, Any]) -> None:
    if architecture not in ARCHITECTURES:
        raise ValueError(f"architecture must be one of {', '.join(ARCHITECTURES)}, not {architecture!r}.")
    defined = _settable(ARCHITECTURES[architecture].config)
    if unknown := sorted(settings.keys() - defined):
        raise ValueError(f"The {architecture} architecture has no setting {', '.join(unknown)}.")
    for key, value in settings.items():
        if value is not None and value == defined[key].get("retired"):
            raise ValueError(f"{key} {value!r} is no longer offered. Leave it out: a checkpoint keeps its own.")


def _check_savable(names: Iterable[str]) -> None:
    for name in names:
        if name != name.encode(errors="replace").decode():
            raise ValueError(f"{name!a} holds half of a character (a lone surrogate), and cannot be saved. Rename it.")


def _learnable(records: list[Record], architecture: str) -> list[Record]:
    if not any(record["entities"] for record in records):
        raise ValueError("The training data has no entity, so there is nothing to learn.")
    if architecture == "mrc" and any(record["relations"] for record in records):
        logger.warning("MRC-I2DP learns the entities only; this data's relations need --architecture wordpair.")
        return [{**record, "relations": []} for record in records]
    return records


def _load_encoder(name: str) -> PreTrainedModel:
    try:
        encoder, report = AutoModel.from_pretrained(
            name, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
    except SafetensorError as error:
        raise ValueError(
            f"{name}: model.safetensors is damaged, cut short, or only a Git LFS pointer ({error})."
        ) from error
    if encoder.config.is_encoder_decoder:
        raise ValueError(f"{name} is an encoder-decoder. Choose an encoder such as BERT or RoBERTa.")
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        logger.warning("%s lacks %d of its weights, such as %s. They start at random.", name, len(missing), missing[0])
    return encoder


def _longest_input(encoder: PreTrainedModel) -> int:
    # RoBERTa and its kin count positions from 2.
    return getattr(encoder.config, "max_position_embeddings", 514) - 2


@torch.no_grad()
def _copy_head(trained: ExtractionModel, model: ExtractionModel) -> None:
    """New labels come last, so each trained parameter fills the start of its successor."""
    for module in model.modules():
        if isinstance(module, LabelScores):
            module.weight.zero_()  # on trained features, random weights would give answers at once
    for name, weight in trained.named_parameters():
        if not name.startswith("encoder."):
            model.get_parameter(name)[: len(weight)] = weight
