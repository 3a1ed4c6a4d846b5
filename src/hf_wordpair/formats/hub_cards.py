"""What the card of a cloned Hub dataset declares: the files of each split, and the names of class numbers."""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from .characters import excerpt
from .report import file_identity

_DEEPEST_FILE = 3
_UNFOLLOWED = (ValueError, OSError, TypeError, KeyError)  # what `datasets` raises for a card that it cannot follow


def _declarations(folder: Path) -> str:
    """Return the card's header, if it describes the data and names no file elsewhere."""
    if not os.path.isfile(folder / "README.md"):  # noqa: PTH113 (does not raise for a path that may not be looked at)
        return ""
    import yaml

    with suppress(OSError, ValueError, yaml.YAMLError, AttributeError):
        text = (folder / "README.md").read_text(encoding="utf-8-sig")
        card = next(yaml.safe_load_all(text)) if text.startswith("---") else {}
        declared = "".join(str(card.get(key) or "") for key in ("configs", "dataset_info"))
        return "" if "://" in str(card.get("configs")) else declared
    return ""


def _builder(folder: Path, config_name: str | None) -> Any:
    import datasets

    return datasets.load_dataset_builder(str(folder.resolve()), config_name)


def declared_splits(folder: Path, config_name: str | None) -> dict[str, list[Path]] | None:
    """Return None where the card lists no files, or `datasets` cannot follow it."""
    if "data_files" not in _declarations(folder):
        return None
    import datasets

    names = []
    with suppress(*_UNFOLLOWED):
        names = datasets.get_dataset_config_names(str(folder.resolve()))
        files = _builder(folder, config_name).config.data_files
        return {str(split): [Path(path) for path in paths] for split, paths in files.items()}
    if names and config_name not in names and (config_name or len(names) > 1):
        raise ValueError(
            f"{folder} has the configurations {excerpt(names, 200)}; "
            f"name one, as in dataset:{folder}:CONFIG:SPLIT or with --dataset_config_name"
        )
    return None


def declared_features(path: Path) -> Any:
    """Return the columns' types for a data file of a clone, if some are classes."""
    for folder in islice(path.absolute().parents, _DEEPEST_FILE):
        if "class_label" not in _declarations(folder):
            continue
        import datasets

        with suppress(*_UNFOLLOWED):
            names = datasets.get_dataset_config_names(str(folder.resolve()))
            for name in sorted(names, key=lambda name: name not in path.absolute().parts):
                builder = _builder(folder, name)
                files = (Path(file) for files in builder.config.data_files.values() for file in files)
                if file_identity(path) in map(file_identity, files):
                    return builder.info.features
    return None
