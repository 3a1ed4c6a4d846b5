"""What a published checkpoint holds. Whatever else lies in its folder stays there."""

import re
from importlib.resources import files
from pathlib import Path
from typing import Any

from hf_wordpair.checkpoints.contents import (
    CARD_NAME,
    HANDLER_NAME,
    OPTIONAL_NAMES,
    REQUIRED_NAMES,
    REQUIREMENTS_NAME,
    SUMMARY_NAME,
    TOKENIZER_CONFIG_NAME,
    read_json_object,
    read_summary,
    required_file,
)
from hf_wordpair.checkpoints.loading import load, read_config

from .card import REQUIREMENTS, render_card

_SIBLING_IMPORT = re.compile(rb"^\s*from \.(\w+) import", re.MULTILINE)


def files_to_publish(folder: str | Path) -> dict[str, Path | bytes]:
    """Return what a push would send, by name, having checked that it opens as one sound model.

    A folder written by `save_pretrained` lacks a card and a handler, which are made.

    >>> files_to_publish("my-model")["config.json"]
    PosixPath('my-model/config.json')
    """
    contents = checkpoint_contents(Path(folder))
    load(folder, device="cpu")
    return contents


def checkpoint_contents(folder: Path) -> dict[str, Path | bytes]:
    if not folder.is_dir():
        raise NotADirectoryError(f"{folder} is not a folder. Name the folder of a trained model.")
    chosen: dict[str, Path | bytes] = {name: required_file(folder, name) for name in REQUIRED_NAMES}
    chosen |= _code(folder)
    chosen |= {name: folder / name for name in OPTIONAL_NAMES if (folder / name).is_file()}
    if not read_summary(folder):
        chosen.pop(SUMMARY_NAME, None)
    # With no handler beside it, a requirements.txt belongs to something else of the user's.
    has_handler = (folder / HANDLER_NAME).is_file()
    for name, generated in endpoint_files().items():
        chosen[name] = folder / name if has_handler and (folder / name).is_file() else generated
    chosen[CARD_NAME] = folder / CARD_NAME if (folder / CARD_NAME).is_file() else card_for(folder, read_summary(folder))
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
            code[name] = required_file(folder, name)
            modules += [module.decode() for module in _SIBLING_IMPORT.findall(code[name].read_bytes())]
    return code


def card_for(folder: Path, summary: dict[str, Any]) -> bytes:
    return render_card(*_configs(folder), summary).encode()


def endpoint_files() -> dict[str, bytes]:
    return {
        HANDLER_NAME: files(__package__).joinpath(HANDLER_NAME).read_bytes(),
        REQUIREMENTS_NAME: "".join(f"{requirement}\n" for requirement in REQUIREMENTS).encode(),
    }


def _configs(folder: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    config, tokenizer_config = read_config(str(folder)), read_json_object(folder / TOKENIZER_CONFIG_NAME)
    if "entity_labels" not in config:
        raise ValueError(f"{folder} is not an hf-wordpair checkpoint. `hf-wordpair train` makes one from an encoder.")
    return config, tokenizer_config
