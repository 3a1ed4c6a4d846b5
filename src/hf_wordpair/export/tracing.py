"""From a torch encoder to an ONNX graph."""

import logging
import warnings
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from hf_wordpair.modeling.precision import inference_copy


class _States(nn.Module):
    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, inputs_embeds: Tensor, attention_mask: Tensor) -> Tensor:
        return self.encoder(inputs_embeds=inputs_embeds, attention_mask=attention_mask)[0]


def trace(encoder: nn.Module, inputs_embeds: Tensor, attention_mask: Tensor) -> onnx.ModelProto:
    """Return a graph for any batch size and length. The example must have padding, or the mask is traced away."""
    plain: Any = inference_copy(encoder, "float32")
    plain.set_attn_implementation("eager")
    axes = {0: "batch", 1: "tokens"}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                _States(plain).eval(),
                (inputs_embeds, attention_mask),
                input_names=["inputs_embeds", "attention_mask"],
                dynamic_shapes=(axes, axes),
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise ValueError(f"torch cannot export this encoder to ONNX: {str(error).splitlines()[0]}") from error
    assert program is not None
    model: Any = program.model_proto
    # The exporter notes a stack trace, with this machine's paths, on every node.
    for part in (model, model.graph, *model.graph.node):
        part.ClearField("metadata_props")
    model.graph.ClearField("value_info")
    return model
