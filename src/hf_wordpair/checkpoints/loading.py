"""Open a checkpoint with the installed code. Nothing that the checkpoint holds or names is run, or trusted unread."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from transformers import PretrainedConfig
from transformers.utils import cached_file, logging

from hf_wordpair.modeling.batches import usable_threads
from hf_wordpair.modeling.configuration_extraction import TASK
from hf_wordpair.modeling.integrity import check_tokenizer
from hf_wordpair.modeling.modeling_extraction import ExtractionModel
from hf_wordpair.modeling.pipeline_extraction import ExtractionPipeline
from hf_wordpair.tokenization.tokenization_extraction import ExtractionTokenizer

from .architectures import ARCHITECTURES, NAMES_BY_MODEL_TYPE
from .contents import (
    CONFIG_NAME,
    EXPORT_NAME,
    REQUIRED_NAMES,
    TOKENIZER_CONFIG_NAME,
    TOKENIZER_NAME,
    WEIGHTS_NAME,
    check_is_fetched,
    read_json_object,
    required_file,
)
from .exported import ExportedPipeline, check_export
from .fingerprint import weights_digest
from .hardware import limit_kernel_cache


def load(
    checkpoint: str | os.PathLike[str], *, revision: str | None = None, token: str | None = None, **options: Any
) -> ExtractionPipeline:
    """Return the pipeline of a checkpoint, having checked that its files are sound and belong together.

    Args:
        checkpoint: a folder, or a repository on the Hub.
        revision, token: for the Hub.
        options: `device`, `dtype`, and defaults for the options of each call.

    >>> extract = hf_wordpair.load("my-model", threshold=0.7)
    >>> extract("Mara Voss runs Norvia Labs.")["relations"]
    [{'head': 0, 'tail': 1, 'label': 'works_for', 'score': 0.97}]
    """
    limit_kernel_cache()
    model, tokenizer = load_model(checkpoint, revision=revision, token=token)
    optional = {"_raise_exceptions_for_missing_entries": False, "_raise_exceptions_for_connection_errors": False}
    exported = cached_file(checkpoint, EXPORT_NAME, revision=revision, token=token, **optional)
    with usable_threads():
        if exported is None:
            return ExtractionPipeline(model, tokenizer, task=TASK, **options)
        check_is_fetched(Path(exported))
        graph, encoder_digest = Path(exported).read_bytes(), weights_digest(model.encoder)
        check_export(Path(checkpoint, EXPORT_NAME), graph, model.encoder, encoder_digest)
        return ExportedPipeline(model, tokenizer, graph, encoder_digest, task=TASK, **options)


def load_model(checkpoint: str | os.PathLike[str], **hub: Any) -> tuple[ExtractionModel, ExtractionTokenizer]:
    name = os.fspath(checkpoint)
    saved = read_config(name, **hub)
    if saved.get("model_type") not in NAMES_BY_MODEL_TYPE:
        raise ValueError(
            f"{name} is not an hf-wordpair checkpoint, or comes from a newer release: the model type in its "
            f"{CONFIG_NAME} is {saved.get('model_type')!r}. `hf-wordpair train` makes a checkpoint from an encoder."
        )
    architecture = ARCHITECTURES[NAMES_BY_MODEL_TYPE[saved["model_type"]]]
    with _blaming(name, CONFIG_NAME):
        # Only our own fields: others can name an attention kernel, a quantizer or a weights file to load.
        kept = [each.name for each in architecture.config.own_fields()] + [
            "pad_token_id",
            "bos_token_id",
            "eos_token_id",
        ]
        config = architecture.config(**{key: saved[key] for key in kept if key in saved})
        config.build_encoder_config()
    if Path(name).is_dir():
        is_sharded = Path(name, f"{WEIGHTS_NAME}.index.json").is_file()
        for file in REQUIRED_NAMES:
            if file != WEIGHTS_NAME or not is_sharded:
                check_is_fetched(required_file(Path(name), file))
        read_json_object(Path(name, TOKENIZER_CONFIG_NAME))
    model = architecture.model.from_pretrained(name, config=config, use_safetensors=True, **hub)
    with _blaming(name, f"{TOKENIZER_NAME} or {TOKENIZER_CONFIG_NAME}"):
        tokenizer = architecture.tokenizer.from_pretrained(name, **hub)
    try:
        check_tokenizer(model, tokenizer)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    return model, tokenizer


def read_config(name: str, **hub: Any) -> dict[str, Any]:
    """Return the `config.json` of a checkpoint or an encoder as plain data."""
    if Path(name).exists():
        if not Path(name, CONFIG_NAME).is_file():
            raise FileNotFoundError(
                f"{name} is not a model's folder: it holds no {CONFIG_NAME}. Did its training finish?"
            )
        return read_json_object(Path(name, CONFIG_NAME))
    try:
        return PretrainedConfig.get_config_dict(name, **hub)[0]
    except OSError as error:
        cause = str(error).splitlines()[0]
        raise FileNotFoundError(
            f"{name} is not a folder here, and could not be fetched from the Hub: {cause}"
        ) from error


@contextmanager
def _blaming(checkpoint: str, files: str) -> Iterator[None]:
    try:
        yield
    except OSError:
        raise
    except Exception as error:  # the tokenizers library raises nothing narrower
        raise ValueError(f"{checkpoint}: {files} cannot be used: {str(error)[:300]}") from error


def quiet_transformers() -> None:
    """For commands: its loading reports list an encoder's unused pretraining heads, and look like faults."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
