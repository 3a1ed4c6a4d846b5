"""Tell one model from another by its content: a folder can be trained again, and a name on the Hub can move on."""

import hashlib
import json
from typing import Any

import torch


def fingerprint(model: Any, tokenizer: Any) -> str:
    config = {name: value for name, value in model.config.to_diff_dict().items() if name != "transformers_version"}
    digest = hashlib.sha256(json.dumps([config, tokenizer.get_vocab()], sort_keys=True, default=str).encode())
    for weights in model.state_dict().values():
        digest.update(weights.cpu().contiguous().view(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()
