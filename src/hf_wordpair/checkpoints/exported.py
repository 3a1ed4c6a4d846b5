"""A checkpoint with an exported encoder, which runs only for as long as it fits the weights beside it."""

import hashlib
import logging
import os
from copy import deepcopy
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from torch import nn

from hf_wordpair.formats.output import OutputFolder
from hf_wordpair.modeling.pipeline_extraction import ExtractionPipeline
from hf_wordpair.modeling.precision import WeightWatch, inference_copy

from .contents import CONFIG_NAME, EXPORT_NAME
from .fingerprint import weights_digest
from .onnx_encoder import OnnxEncoder, open_session

logger = logging.getLogger(__name__)

SEAL_KEY = "hf_wordpair_sha256"
SEAL_SIZE = 64


def seal(graph: bytes, encoder_digest: str) -> bytes:
    """Return what an export ends with: a digest of the rest of the file, and of the weights it was made from."""
    digest = hashlib.sha256(memoryview(graph)[:-SEAL_SIZE])
    digest.update(encoder_digest.encode())
    return digest.hexdigest().encode()


def check_export(path: Path, graph: bytes, encoder: nn.Module, encoder_digest: str) -> None:
    if SEAL_KEY.encode() in graph[-2 * SEAL_SIZE :]:
        fits = graph.endswith(seal(graph, encoder_digest))
    else:
        fits = _fits_without_a_seal(graph, encoder)
    if not fits:
        raise ValueError(
            f"{path} is damaged, or was exported from other weights than those beside it. "
            "Delete it to use the weights, or run `hf-wordpair export` again."
        )


def _fits_without_a_seal(graph: bytes, encoder: nn.Module) -> bool:
    """Formats 1 to 3 have none. Their graphs hold the norms' weights unrounded, and any training changes those."""
    norms = [module.weight for module in encoder.modules() if isinstance(module, nn.LayerNorm)]
    if not all(weight.detach().float().numpy().tobytes() in graph for weight in norms[:1] + norms[-1:]):
        return False
    try:
        return find_spec("onnxruntime") is None or bool(open_session(graph))
    except Exception:  # ONNX Runtime's errors share no narrower base
        return False


class ExportedPipeline(ExtractionPipeline):
    """Runs the exported encoder in the precision `auto` on a CPU. Otherwise, and after more training, the weights."""

    def __init__(self, model: Any, tokenizer: Any, graph: bytes, encoder_digest: str, **kwargs: Any) -> None:
        self.graph, self._exported_from = graph, encoder_digest
        self._as_exported: WeightWatch | None = WeightWatch(model.encoder)
        super().__init__(model, tokenizer, **kwargs)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_as_exported": None}

    def make_network(self, precision: str) -> nn.Module:
        if precision != "auto" or self.device.type != "cpu" or not self._export_is_current():
            return super().make_network(precision)
        if find_spec("onnxruntime") is None:
            logger.warning("Running the original weights: the faster %s needs the `export` extra.", EXPORT_NAME)
            return super().make_network(precision)
        shared: dict[int, Any] = {id(weight): weight for weight in self.model.parameters()}
        shared[id(self.model.encoder)] = OnnxEncoder(self.graph, self.model.get_input_embeddings())
        return inference_copy(deepcopy(self.model, memo=shared), precision)

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        """Save the weights, the tokenizer and, if it still fits them, the export."""
        folder = Path(save_directory)
        export = folder / EXPORT_NAME
        is_ours = export.is_file() and export.read_bytes() == self.graph
        with OutputFolder(folder).replacing(True, obsolete=[EXPORT_NAME] * is_ours, last=CONFIG_NAME) as staging:
            super().save_pretrained(staging, **kwargs)
            if self._export_is_current():
                (staging / EXPORT_NAME).write_bytes(self.graph)

    def _export_is_current(self) -> bool:
        is_untouched = self._as_exported is not None and not self._as_exported.sees_change(self.model.encoder)
        return is_untouched or weights_digest(self.model.encoder) == self._exported_from
