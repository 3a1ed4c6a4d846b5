"""The flags of the commands that run a model."""

import argparse
from typing import TYPE_CHECKING, Any

from .reading import a_score

if TYPE_CHECKING:
    from hf_wordpair.modeling.pipeline_extraction import ExtractionPipeline

MODEL_HELP = "a checkpoint's folder, or its name on the Hub"


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    add_extraction_arguments(parser)


def add_extraction_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("extraction")
    group.add_argument(
        "--threshold",
        action="append",
        type=_threshold,
        metavar="[LABEL=]SCORE",
        help="the score to exceed, for all labels or for one; may be repeated",
    )
    group.add_argument(
        "--labels", nargs="+", metavar="LABEL", help="keep only these labels, and the ends of these relations"
    )
    overlap = group.add_mutually_exclusive_group()
    overlap.add_argument("--flat", action="store_true", default=None, help="let no entities overlap")
    overlap.add_argument("--nested", action="store_false", dest="flat", default=None, help="let entities nest")
    group.add_argument(
        "--given_entities", action="store_true", help="keep the input's entities, and find the relations between them"
    )
    group.add_argument("--precision", choices=("auto", "float32", "bfloat16", "float16", "int8"), default="auto")
    group.add_argument("--batch_size", type=int, help="the most windows in one batch, to save memory")
    add_device_argument(group)


def add_device_argument(group: Any) -> None:
    group.add_argument("--device", help="cpu, cuda:1 and so on (default: a GPU if there is one)")


def load_on_device(model: str, device: str | None, **options: Any) -> ExtractionPipeline:
    import torch

    from hf_wordpair.checkpoints.loading import load, quiet_transformers

    quiet_transformers()
    try:
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError) as error:
        raise ValueError(f"The device {device} cannot be used: {error}") from error
    return load(model, device=device, **options)


def load_pipeline(args: argparse.Namespace, model: str | None = None) -> ExtractionPipeline:
    """Return the model's pipeline, with the flags as its defaults."""
    options = {name: getattr(args, name) for name in ("labels", "flat", "given_entities", "precision", "batch_size")}
    extract = load_on_device(model or args.model, args.device, **options)
    config = extract.model.config
    thresholds: dict[Any, float] = dict(args.threshold or ())
    if (overall := thresholds.pop(None, None)) is not None:
        thresholds = dict.fromkeys(config.entity_labels + config.relation_labels, overall) | thresholds
    extract.defaults["threshold"] = thresholds
    extract([])  # an unknown label is found before any input is read
    return extract


def _threshold(text: str) -> tuple[str | None, float]:
    label, _, value = text.rpartition("=")
    return label or None, a_score(value)
