"""What a published checkpoint holds. Whatever else lies in its folder stays there."""

import json
import re
from importlib.resources import files
from pathlib import Path
from typing import Any

from .card import REQUIREMENTS, render_card

CARD_NAME = "README.md"
SUMMARY_NAME = "training.json"
EXPORT_NAME = "encoder.onnx"
# A model loads without these. Left over from an earlier model, they would be taken for this one's.
OPTIONAL_NAMES = (SUMMARY_NAME, EXPORT_NAME)

_REQUIRED_NAMES = ("config.json", "model.safetensors", "tokenizer_config.json", "tokenizer.json")
_SUMMARY_FIELDS = {"scores", "settings", "training_records"}
_SIBLING_IMPORT = re.compile(rb"^\s*from \.(\w+) import", re.MULTILINE)


def checkpoint_names() -> list[str]:
    """Return the name of every file that saving a model can write or remove."""
    code = [path.name for side in ("modeling", "tokenization") for path in files(f"hf_wordpair.{side}").iterdir()]
    return [*_REQUIRED_NAMES, *OPTIONAL_NAMES, CARD_NAME, *_endpoint_files(), *(n for n in code if n[0] != "_")]


def write_card_and_handler(folder: Path) -> None:
    """Write a saved checkpoint's `README.md`, and the `handler.py` and `requirements.txt` of an Inference Endpoint."""
    for name, content in {CARD_NAME: _card(folder), **_endpoint_files()}.items():
        (folder / name).write_bytes(content)


def files_to_publish(folder: Path) -> dict[str, Path | bytes]:
    """Return each file by name. A folder written by `save_pretrained` lacks a card and a handler, which are made."""
    if not folder.is_dir():
        raise NotADirectoryError(f"{folder} is not a folder. Name the folder of a trained model.")
    chosen: dict[str, Path | bytes] = {name: _required(folder, name) for name in _REQUIRED_NAMES}
    chosen |= _code(folder)
    chosen |= {name: folder / name for name in OPTIONAL_NAMES if (folder / name).is_file()}
    if not _summary(folder):
        chosen.pop(SUMMARY_NAME, None)
    # With no handler beside it, a requirements.txt belongs to something else of the user's.
    has_handler = (folder / "handler.py").is_file()
    for name, generated in _endpoint_files().items():
        chosen[name] = folder / name if has_handler and (folder / name).is_file() else generated
    chosen[CARD_NAME] = folder / CARD_NAME if (folder / CARD_NAME).is_file() else _card(folder)
    return chosen


def _code(folder: Path) -> dict[str, Path]:
    """Follow the imports from the classes that the configs name, as `trust_remote_code=True` will."""
    config, tokenizer_config = _configs(folder)
    try:
        classes = [config["auto_map"]["AutoModel"], tokenizer_config["auto_map"]["AutoTokenizer"][0]]
    except KeyError:
        raise ValueError(f"The configs in {folder} name no code to load it with. Save the model again.") from None
    modules = [module for name in classes for module in re.findall(r"(\w+)\.\w+$", name)]
    code: dict[str, Path] = {}
    while modules:
        if (name := f"{modules.pop()}.py") not in code:
            code[name] = _required(folder, name)
            modules += [module.decode() for module in _SIBLING_IMPORT.findall(code[name].read_bytes())]
    return code


def _card(folder: Path) -> bytes:
    return render_card(*_configs(folder), _summary(folder)).encode()


def _endpoint_files() -> dict[str, bytes]:
    return {
        "handler.py": files(__package__).joinpath("handler.py").read_bytes(),
        "requirements.txt": "".join(f"{requirement}\n" for requirement in REQUIREMENTS).encode(),
    }


def _configs(folder: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    config, tokenizer_config = _read_json(folder / "config.json"), _read_json(folder / "tokenizer_config.json")
    if "entity_labels" not in config:
        raise ValueError(f"{folder} is not an hf-wordpair checkpoint. `hf-wordpair train` makes one from an encoder.")
    return config, tokenizer_config


def _summary(folder: Path) -> dict[str, Any]:
    """People also give this name to their training data, which must not be taken for a summary and published."""
    try:
        summary = _read_json(folder / SUMMARY_NAME)
    except (FileNotFoundError, ValueError):
        return {}
    return summary if summary.keys() & _SUMMARY_FIELDS else {}


def _read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from error
    if not isinstance(content, dict):
        raise ValueError(f"{path} holds no JSON object.")
    return content


def _required(folder: Path, name: str) -> Path:
    if not (folder / name).is_file():
        raise FileNotFoundError(
            f"{folder} is not a whole checkpoint: it holds no {name}. Name the folder of a finished training run, "
            "or save both the model and the tokenizer there."
        )
    return folder / name
