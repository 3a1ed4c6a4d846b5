"""The arguments of a training run: a YAML recipe, then flags that override it."""

import argparse
import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, NamedTuple

import yaml
from transformers import HfArgumentParser

from hf_wordpair.cli.reading import SOURCE_HELP, add_reading_arguments, reading_options

from .arguments import ExtractionArguments, option

DEFAULT_ENCODER = "FacebookAI/roberta-base"


def list_option(help: str) -> Any:
    return field(default_factory=list, metadata={"help": help})


@dataclass
class DataArguments:
    train_file: list[str] = list_option(f"Labelled data: {SOURCE_HELP}.")
    validation_file: list[str] = list_option("By default, a tenth of the training data is held out.")
    test_file: list[str] = list_option("Scored once, with the finished model.")
    dataset_name: str | None = option(None, "A dataset with splits, on the Hub or in a folder.")
    dataset_config_name: str | None = option(None, "Which of the dataset's configurations.")
    overwrite: bool = option(False, "Replace what output_dir holds.")


@dataclass
class ModelArguments:
    """The arguments of `build`. Those left at None follow the data or the config's defaults."""

    model_name_or_path: str = option(DEFAULT_ENCODER, "An encoder, or one of our checkpoints to continue from.")
    architecture: Literal["wordpair", "mrc"] = option(None, "wordpair finds entities and relations; mrc, entities.")
    descriptions: str | None = field(
        default=None,
        metadata={"help": "Plain words for labels, as JSON; MRC-I2DP's queries.", "aliases": ["--queries"]},
    )
    symmetric_relations: list[str] = list_option("Relation labels whose direction means nothing.")
    window_words: int | None = option(None, "The most words read at once; by default 64 to 128, as the data has.")
    threshold: float | None = option(
        None, "The score that an answer must exceed; by default, fitted on validation data."
    )
    dropout: float | None = option(None, "Dropout in the head (wordpair 0.1, mrc 0.3).")
    table: Literal["shared", "channels", "single"] = option(None, "wordpair: shared, or single for the paper's.")
    depth: int | None = option(None, "wordpair: multi-level attention units (0; with another table, 2).")
    num_heads: int | None = option(None, "wordpair: heads of the biaffine table (4).")
    biaffine_size: int | None = option(None, "wordpair: the size that those heads share out (300).")
    table_size: int | None = option(None, "wordpair: the size of a pair's features (128), or of keys (64).")
    one_pass: bool | None = option(None, "mrc: read all queries in one pass.")
    span_terms: Literal["sum", "mean"] = option(None, "mrc: sum, or mean for the paper's span scores.")
    pointer_threshold: float | None = option(None, "mrc: what a start or an end must exceed (0; with mean, 0.5).")
    span_loss_weight: float | None = option(
        None, "mrc: the share of the loss that comes from spans (0.7; with mean, 0.1)."
    )
    max_span_pieces: int | None = option(None, "mrc: how many tokens after its start a span may end.")

    def given(self) -> dict[str, Any]:
        settings = {name: value for name, value in asdict(self).items() if value not in (None, [])}
        if self.descriptions is not None:
            settings["descriptions"] = _parse_descriptions(self.descriptions)
        return settings


class Recipe(NamedTuple):
    model: ModelArguments
    data: DataArguments
    training: ExtractionArguments
    reading: dict[str, Any]


def parse_recipe(argv: list[str]) -> Recipe:
    parser = HfArgumentParser(
        [DataArguments, ModelArguments, ExtractionArguments],  # type: ignore[list-item]
        prog="hf-wordpair train",
        usage="%(prog)s [RECIPE.yaml] --train_file FILE --output_dir FOLDER [flags]",
        description="Train a model. A recipe holds flags as `name: value`; flags on the command line override it.",
        formatter_class=argparse.HelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("recipe", nargs="?", type=Path, help=argparse.SUPPRESS)
    add_reading_arguments(parser)
    flags = parser.parse_args(argv)
    if flags.recipe is not None:
        from_recipe = _recipe_flags(flags.recipe, {*vars(flags), "queries"})
        flags = parser.parse_args(argv, namespace=parser.parse_args(from_recipe))
    if flags.output_dir is None or not (flags.train_file or flags.dataset_name):
        parser.error("--output_dir is needed, and --train_file or --dataset_name")

    def fill(kind: Any) -> Any:
        return kind(**{each.name: getattr(flags, each.name) for each in fields(kind) if each.init})

    return Recipe(fill(ModelArguments), fill(DataArguments), fill(ExtractionArguments), reading_options(flags))


def _recipe_flags(path: Path, known: set[str]) -> list[str]:
    """Spell the recipe as flags, so that one parser checks both. Values stay text: to YAML, `no` is a boolean."""
    try:
        recipe = yaml.load(path.read_bytes(), Loader=yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(recipe, dict):
        raise ValueError(f"{path} is not a recipe of `name: value` lines. Give labelled data with --train_file.")
    if unknown := sorted(recipe.keys() - known):
        raise ValueError(f"{path}: unknown setting {', '.join(unknown)}. `hf-wordpair train --help` lists them all.")
    flags = []
    for name, value in recipe.items():
        if value in ("", "null", "~", []) or (name == "keep_empty" and value.lower() != "true"):
            continue
        if isinstance(value, list) or name == "keep_empty":
            flags += [f"--{name}", *(value if isinstance(value, list) else [])]
        elif isinstance(value, dict) and name not in ("descriptions", "queries"):
            flags.append(f"--{name}={json.dumps(yaml.safe_load(path.read_bytes())[name])}")
        else:
            flags.append(f"--{name}={json.dumps(value) if isinstance(value, dict) else value}")
    return flags


def _parse_descriptions(text: str) -> dict[str, str]:
    try:
        descriptions = json.loads(text)
    except ValueError:
        descriptions = None
    if not isinstance(descriptions, dict) or not all(isinstance(each, str) for each in descriptions.values()):
        raise ValueError(f'descriptions must map labels to text, as in {{"PER": "person"}}, not {text!r}.')
    return descriptions
