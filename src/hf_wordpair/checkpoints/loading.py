"""Open a checkpoint with the installed code. Nothing that the checkpoint holds or names is run."""

import os
from dataclasses import fields
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers import PretrainedConfig
from transformers.utils import cached_file, logging

from hf_wordpair.modeling.configuration_extraction import TASK
from hf_wordpair.modeling.modeling_extraction import ExtractionModel
from hf_wordpair.modeling.pipeline_extraction import ExtractionPipeline
from hf_wordpair.tokenization.tokenization_extraction import ExtractionTokenizer

from .architectures import ARCHITECTURES, NAMES_BY_MODEL_TYPE
from .contents import EXPORT_NAME
from .onnx_encoder import OnnxEncoder


def load(
    checkpoint: str | os.PathLike[str], *, revision: str | None = None, token: str | None = None, **options: Any
) -> ExtractionPipeline:
    """Return the pipeline of a folder or a Hub repository. `options` are `device` and defaults for each call.

    >>> extract = hf_wordpair.load("my-model", threshold=0.7)
    >>> extract("Mara Voss runs Norvia Labs.")["relations"]
    [{'head': 0, 'tail': 1, 'label': 'works_for', 'score': 0.97}]
    """
    return ExtractionPipeline(*load_for_extraction(checkpoint, revision=revision, token=token), task=TASK, **options)


def load_for_extraction(checkpoint: str | os.PathLike[str], **hub: Any) -> tuple[ExtractionModel, ExtractionTokenizer]:
    """Return the model and the tokenizer, with the exported encoder if the checkpoint has one."""
    model, tokenizer = load_model(checkpoint, **hub)
    optional = {"_raise_exceptions_for_missing_entries": False, "_raise_exceptions_for_connection_errors": False}
    if exported := cached_file(checkpoint, EXPORT_NAME, **optional, **hub):
        model.encoder = OnnxEncoder(Path(exported).read_bytes(), model.get_input_embeddings())
    return model, tokenizer


def load_model(checkpoint: str | os.PathLike[str], **hub: Any) -> tuple[ExtractionModel, ExtractionTokenizer]:
    name = os.fspath(checkpoint)
    saved = read_config(name, **hub)
    if saved.get("model_type") not in NAMES_BY_MODEL_TYPE:
        raise ValueError(
            f"{name} is not an hf-wordpair checkpoint, or comes from a newer release: its model type is "
            f"{saved.get('model_type')!r}. `hf-wordpair train` makes a checkpoint from an encoder."
        )
    architecture = ARCHITECTURES[NAMES_BY_MODEL_TYPE[saved["model_type"]]]
    # Only our own fields: others can name an attention kernel, a quantizer or a weights file to load.
    config = architecture.config(**{f.name: saved[f.name] for f in fields(architecture.config) if f.name in saved})
    try:
        loaded: Any = architecture.model.from_pretrained(
            name, config=config, use_safetensors=True, output_loading_info=True, **hub
        )
    except (SafetensorError, RuntimeError) as error:
        raise ValueError(f"The weights of {name} are damaged, or do not fit its config: {error}") from error
    model, report = loaded
    if missing := sorted(report["missing_keys"]):
        raise ValueError(f"{name} lacks {len(missing)} of the model's weights, such as {missing[0]}.")
    return model, architecture.tokenizer.from_pretrained(name, **hub)


def read_config(name: str, **hub: Any) -> dict[str, Any]:
    """Return the `config.json` of a checkpoint or an encoder as plain data."""
    if Path(name).exists() and not Path(name, "config.json").is_file():
        raise FileNotFoundError(f"{name} is not a model's folder: it holds no config.json. Did its training finish?")
    try:
        return PretrainedConfig.get_config_dict(name, **hub)[0]
    except OSError as error:
        if Path(name).exists():
            raise
        cause = str(error).splitlines()[0]
        raise FileNotFoundError(
            f"{name} is not a folder here, and could not be fetched from the Hub: {cause}"
        ) from error


def quiet_transformers() -> None:
    """For commands: its loading reports list an encoder's unused pretraining heads, and look like faults."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
