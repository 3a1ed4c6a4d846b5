"""Tell one model from another by its content: a folder can be trained again, and a name on the Hub can move on."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import nn


def data_digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def weights_digest(module: nn.Module) -> str:
    """Independent of the weights' names and order, which releases of transformers change."""
    return data_digest(
        sorted(
            hashlib.sha256(weight.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy().data).hexdigest()
            for weight in module.parameters()
        )
    )


def describe_model(model: Any, tokenizer: Any, fitted: bool = True) -> dict[str, Any]:
    """Return all but the weights that decides a model's answers, with or without what training `fitted` at its end."""
    config = model.config
    names = [each.name for each in config.own_fields() if fitted or not each.metadata.get("fitted")]
    described = {name: getattr(config, name) for name in names}
    described["encoder_config"] = {**config.encoder_config, "transformers_version": None}
    return described | {
        "descriptions": tokenizer.descriptions,
        "splitting": [asdict(tokenizer.window_shape), asdict(tokenizer.rules)],
    }


def fingerprint(model: Any, tokenizer: Any) -> str:
    return data_digest([describe_model(model, tokenizer), weights_digest(model)])
