"""The files of a checkpoint. Whatever else lies in its folder is not ours."""

import json
from importlib.resources import files
from pathlib import Path
from typing import Any

from hf_wordpair.formats.files import check_not_a_pointer
from hf_wordpair.formats.folders import PRIVATE_NAMES

CONFIG_NAME, WEIGHTS_NAME = "config.json", "model.safetensors"
TOKENIZER_CONFIG_NAME, TOKENIZER_NAME = "tokenizer_config.json", "tokenizer.json"
CARD_NAME, SUMMARY_NAME, EXPORT_NAME = "README.md", "training.json", "encoder.onnx"
HANDLER_NAME, REQUIREMENTS_NAME = "handler.py", "requirements.txt"

REQUIRED_NAMES = (CONFIG_NAME, WEIGHTS_NAME, TOKENIZER_CONFIG_NAME, TOKENIZER_NAME)
# A model loads without these. Left over from an earlier model, they would be taken for this one's.
OPTIONAL_NAMES = (SUMMARY_NAME, EXPORT_NAME)

_SUMMARY_FIELDS = {"scores", "settings", "training_records"}


def checkpoint_names(saved_by_transformers: bool = False) -> list[str]:
    """Return the name of every file that saving a model can write or remove, or only those of `save_pretrained`."""
    code = [path.name for side in ("modeling", "tokenization") for path in files(f"hf_wordpair.{side}").iterdir()]
    added = (
        () if saved_by_transformers else (*OPTIONAL_NAMES, *PRIVATE_NAMES, CARD_NAME, HANDLER_NAME, REQUIREMENTS_NAME)
    )
    return [*REQUIRED_NAMES, *added, *sorted(name for name in code if not name.startswith("_"))]


def checkpoint_files(checkpoint: str | Path) -> list[Path]:
    """Return the files of a model or an encoder, and none if it is on the Hub."""
    return [path for name in checkpoint_names() if (path := Path(checkpoint, name)).is_file()]


def holds_checkpoint(folder: Path) -> bool:
    try:
        return "entity_labels" in read_json_object(required_file(folder, CONFIG_NAME))
    except FileNotFoundError, ValueError:
        return False


def required_file(folder: Path, name: str) -> Path:
    if not (folder / name).is_file():
        raise FileNotFoundError(
            f"{folder} is not a whole checkpoint: it holds no {name}. Name the folder of a finished training run, "
            "or save both the model and the tokenizer there."
        )
    return folder / name


def read_summary(folder: Path) -> dict[str, Any]:
    """People also give this name to their training data, which must not be taken for a summary and published."""
    try:
        summary = read_json_object(required_file(folder, SUMMARY_NAME))
    except FileNotFoundError, ValueError:
        return {}
    return summary if summary.keys() & _SUMMARY_FIELDS else {}


def check_is_fetched(path: Path) -> None:
    with path.open("rb") as file:
        check_not_a_pointer(path, file.read(100).decode("latin-1"))


def read_json_object(path: Path) -> dict[str, Any]:
    check_is_fetched(path)
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from error
    if not isinstance(content, dict):
        raise ValueError(f"{path} holds no JSON object.")
    return content
