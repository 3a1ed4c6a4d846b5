"""The exported encoder, in the place of the torch one."""

import threading
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn

from hf_wordpair.modeling.int8 import products_overflow

_SESSION_LOCK = threading.Lock()


def open_session(graph: bytes) -> Any:
    with suppress(Exception):  # ONNX Runtime cannot do this for layers that share weights, as ALBERT's do
        if products_overflow():
            return _open(graph, avoids_overflow=True)
    return _open(graph, avoids_overflow=False)


def _open(graph: bytes, avoids_overflow: bool) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # between runs, the head needs the cores
    options.add_session_config_entry("session.x64quantprecision", str(int(avoids_overflow)))
    options.log_severity_level = 3
    # On a CPU, that fused operator takes several times as long as its two parts.
    return onnxruntime.InferenceSession(
        graph, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )


def session_inputs(inputs_embeds: Tensor, attention_mask: Tensor) -> dict[str, Any]:
    return {
        "inputs_embeds": inputs_embeds.float().numpy(force=True),
        "attention_mask": attention_mask.numpy(force=True),
    }


class OnnxEncoder(nn.Module):
    """Runs a graph from embeddings to states. It is given as bytes, so that it can name no other file."""

    def __init__(self, graph: bytes, embeddings: nn.Module) -> None:
        super().__init__()
        self.graph, self.embeddings = graph, embeddings
        self.sessions: dict[int, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "sessions": {}}

    def _session(self) -> Any:
        """A session's threads are fixed, and the pipeline's workers each have fewer than a lone caller."""
        threads = torch.get_num_threads()
        with _SESSION_LOCK:
            if threads not in self.sessions:
                try:
                    self.sessions[threads] = open_session(self.graph)
                except Exception as error:  # ONNX Runtime's errors share no narrower base
                    raise ValueError(
                        f"The exported encoder cannot be opened; export the model again. {error}"
                    ) from error
            return self.sessions[threads]

    def get_input_embeddings(self) -> nn.Module:
        return self.embeddings

    def forward(self, inputs_embeds: Tensor, attention_mask: Tensor) -> tuple[Tensor]:
        (states,) = self._session().run(None, session_inputs(inputs_embeds, attention_mask))
        return (torch.from_numpy(states).to(inputs_embeds),)
