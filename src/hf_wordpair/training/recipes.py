"""The arguments of a training run: a YAML recipe, then flags that override it."""

import argparse
import json
import warnings
from collections import defaultdict
from dataclasses import asdict, dataclass, field, fields, make_dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_origin

import yaml
from transformers import HfArgumentParser

from hf_wordpair.checkpoints.architectures import ARCHITECTURES
from hf_wordpair.formats import Report
from hf_wordpair.formats.flags import SOURCE_HELP, add_reading_arguments, reading_options
from hf_wordpair.formats.labelled.label_map import LabelMap, after_remembered
from hf_wordpair.modeling.modeling_extraction import ExtractionModel
from hf_wordpair.modeling.records import Record
from hf_wordpair.tokenization.tokenization_extraction import ExtractionTokenizer

from .arguments import ExtractionArguments, option
from .building import UnusedSettingWarning, build, remembered_label_map
from .checks import refuse_unsupported

DEFAULT_ENCODER = "FacebookAI/roberta-base"

_SWITCHES = ("keep_empty", "confirmed")
_REPEATED_FLAGS = ("rename", "drop", "tag_column")


def list_option(help: str) -> Any:
    return field(default_factory=list, metadata={"help": help})


@dataclass
class DataArguments:
    train_file: list[str] = list_option(f"Labelled data: {SOURCE_HELP}.")
    validation_file: list[str] = list_option("By default, a tenth of the labels is held out.")
    test_file: list[str] = list_option("Scored once, with the finished model.")
    dataset_name: str | None = option(None, "A dataset with splits, on the Hub or in a folder.")
    dataset_config_name: str | None = option(None, "Which of the dataset's configurations.")
    folds: int | None = option(None, "Score by so many folds of cross-validation, and then train on all the data.")
    unlabelled_file: list[str] = list_option("Raw text to learn from too: any file or folder that `extract` reads.")
    text_column: str = option("text", "The column or key that holds the raw text.")
    unlabelled_ratio: float = option(10, "Use at most so many times as much raw text as there is labelled.")
    teacher: list[str] = list_option(
        "What labels the raw text: checkpoints, or encoders to train first. By default, the model's own encoder."
    )
    overwrite: bool = option(False, "Replace the model, or discard the unfinished run, that output_dir holds.")

    def __post_init__(self) -> None:
        if self.teacher and not self.unlabelled_file:
            raise ValueError("--teacher needs raw text to label. Give it with --unlabelled_file.")
        if self.folds is not None and self.folds < 2:
            raise ValueError(f"--folds must be 2 or more, not {self.folds}.")
        if self.folds and self.unlabelled_file:
            raise ValueError("--folds cannot go with --unlabelled_file, which would need a teacher for each fold.")
        if not self.unlabelled_ratio > 0:
            raise ValueError(f"--unlabelled_ratio must be more than 0, not {self.unlabelled_ratio}.")


@dataclass
class ModelArguments:
    """The arguments of `build`, to which each config adds its settings. Those left at None take their defaults."""

    model_name_or_path: str = option(DEFAULT_ENCODER, "An encoder, or one of our checkpoints to continue from.")
    architecture: Literal["wordpair", "mrc"] = option(None, "wordpair finds entities and relations; mrc, entities.")
    descriptions: str | None = field(
        default=None,
        metadata={"help": "Plain words for labels, as JSON; MRC-I2DP's queries.", "aliases": ["--queries"]},
    )
    window_words: int | None = option(None, "The most words read at once; by default 64 to 128, as the data has.")
    constraints: bool = option(True, "Answer only with the overlaps and pairs of labels that the data shows.")

    def given(self) -> dict[str, Any]:
        settings = {name: value for name, value in asdict(self).items() if value not in (None, [])}
        if self.descriptions is not None:
            settings["descriptions"] = _parse_descriptions(self.descriptions)
        return settings


def _with_config_settings() -> Any:
    owners: defaultdict[str, list[str]] = defaultdict(list)
    settings: dict[str, Any] = {}
    for name, architecture in ARCHITECTURES.items():
        for each in architecture.config.own_fields():
            if "help" in each.metadata:
                owners[each.name].append(name)
                settings.setdefault(each.name, each)
    flags = []
    for name, each in settings.items():
        help = each.metadata["help"] if owners[name][1:] else f"{owners[name][0]}: {each.metadata['help']}"
        is_list, is_switch = get_origin(each.type) is list, each.type is bool
        flags.append(
            (name, bool | None if is_switch else each.type, list_option(help) if is_list else option(None, help))
        )
    return make_dataclass("ModelFlags", flags, bases=(ModelArguments,), namespace={"__module__": __name__})


ModelFlags = _with_config_settings()


class Recipe(NamedTuple):
    model: ModelArguments
    data: DataArguments
    training: ExtractionArguments
    reading: dict[str, Any]
    report: Report  # of all that the run reads


def label_map_for(recipe: Recipe) -> LabelMap:
    return after_remembered(recipe.reading["label_map"], remembered_label_map(recipe.model.model_name_or_path))


def build_model(recipe: Recipe, records: list[Record], **changes: Any) -> tuple[ExtractionModel, ExtractionTokenizer]:
    with warnings.catch_warnings():
        warnings.simplefilter("error", UnusedSettingWarning)
        return build(data=records, label_map=label_map_for(recipe), **recipe.model.given() | changes)


def parse_recipe(argv: list[str]) -> Recipe:
    parser = HfArgumentParser(
        [DataArguments, ModelFlags, ExtractionArguments],  # type: ignore[list-item]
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
        from_recipe = parser.parse_args(_recipe_flags(flags.recipe, {*vars(flags), "queries"}))
        vars(from_recipe).update((name, None) for name in _REPEATED_FLAGS if getattr(flags, name))
        flags = parser.parse_args(argv, namespace=from_recipe)
    if flags.output_dir is None or not (flags.train_file or flags.dataset_name):
        parser.error("--output_dir is needed, and --train_file or --dataset_name")

    def fill(kind: Any) -> Any:
        return kind(**{each.name: getattr(flags, each.name) for each in fields(kind) if each.init})

    report = Report()
    report.add_inputs(flags.recipe)
    recipe = Recipe(fill(ModelFlags), fill(DataArguments), fill(ExtractionArguments), reading_options(flags), report)
    refuse_unsupported(recipe.training)
    if not recipe.training.do_train:
        raise ValueError("do_train cannot be false. To score a model without training it, use `hf-wordpair evaluate`.")
    return recipe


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
        if value in ("", "null", "~", []) or (name in _SWITCHES and value.lower() != "true"):
            continue
        if name in _REPEATED_FLAGS and not isinstance(value, str):
            flags += [f"--{name}={each}" + (f"={value[each]}" if isinstance(value, dict) else "") for each in value]
        elif isinstance(value, list) or name in _SWITCHES:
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
