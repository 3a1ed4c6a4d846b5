"""int8 that keeps accuracy.

ONNX Runtime gives a whole activation tensor one scale, and a transformer's few huge values then flatten the rest.
After a layer norm those values lie in the same features of every token, so part of their size is moved into the
weights (SmoothQuant). Inside the feed-forward layer they lie in a few tokens, so each token is scaled by itself.
"""

import copy
import logging
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

from hf_wordpair.checkpoints.onnx_encoder import open_session


def quantize(original: onnx.ModelProto, example: dict[str, Any]) -> bytes:
    """Return the graph with int8 weights. `example` is an input that shows which features are large."""
    model = copy.deepcopy(original)
    graph = model.graph
    weights = {each.name: each for each in graph.initializer}
    products = [node for node in graph.node if node.op_type == "MatMul" and node.input[1] in weights]
    peaks = _feature_peaks(original, products, example)
    constants = {"last_axis": np.array([-1]), "least_scale": np.float32(1e-6)}

    nodes: dict[str, onnx.NodeProto] = {}  # by output: queries, keys and values share their input's preparation

    def add(operator: str, inputs: list[str], output: str) -> str:
        return nodes.setdefault(output, helper.make_node(operator, inputs, [output], name=output)).output[0]

    smoothed = set()
    for node in graph.node:
        if node.op_type != "MatMul" or node.input[1] not in weights:
            nodes[node.output[0]] = node
            continue
        (states, weight), output = node.input, node.output[0]
        rows, columns = weights[weight].dims
        if rows > columns:
            peak = add("ReduceMax", [add("Abs", [states], f"{states}.abs"), "last_axis"], f"{states}.peak")
            scale = add("Max", [peak, "least_scale"], f"{states}.scale")
            product = add("MatMul", [add("Div", [states, scale], f"{states}.scaled"), weight], f"{output}.scaled")
            add("Mul", [product, scale], output)
            continue
        factors = np.sqrt(np.maximum(peaks[weight], max(float(np.median(peaks[weight])), 1e-6)))
        name = f"{states}.{zlib.crc32(factors.tobytes())}"
        constants[f"{name}.factors"] = 1 / factors
        add("MatMul", [add("Mul", [states, f"{name}.factors"], name), weight], output)
        if weight not in smoothed:  # ALBERT uses each weight in every layer
            smoothed.add(weight)
            scaled = numpy_helper.to_array(weights[weight]) * factors[:, None]
            weights[weight].CopyFrom(numpy_helper.from_array(scaled, weight))

    ordered = copy.deepcopy(list(nodes.values()))
    graph.ClearField("node")
    graph.node.extend(ordered)
    graph.initializer.extend(numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items())
    with tempfile.TemporaryDirectory() as folder, _root_logger_silenced():
        path = Path(folder, "int8.onnx")
        quantize_dynamic(model, path, ["MatMul"], per_channel=True, weight_type=QuantType.QInt8)
        return path.read_bytes()


@contextmanager
def _root_logger_silenced() -> Iterator[None]:
    """ONNX Runtime gives advice through it, which would also leave a handler there that repeats our warnings."""
    handlers, logging.root.handlers = logging.root.handlers, [logging.NullHandler()]
    try:
        yield
    finally:
        logging.root.handlers = handlers


def _feature_peaks(model: onnx.ModelProto, products: list[onnx.NodeProto], example: dict[str, Any]) -> dict[str, Any]:
    """Return, for each weight, the largest size of each feature that it is multiplied with."""
    names = sorted({node.input[0] for node in products} - example.keys())
    probe = copy.deepcopy(model)
    probe.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in names)
    values = example | dict(zip(names, open_session(probe.SerializeToString()).run(names, example), strict=True))
    peaks: dict[str, Any] = {}
    for node in products:
        states = np.abs(values[node.input[0]])
        peaks[node.input[1]] = np.maximum(states.reshape(-1, states.shape[-1]).max(0), peaks.get(node.input[1], 0))
    return peaks
