"""int8 for the layers of an ONNX graph that take the time, and float32 for those that place people."""

import math
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ...errors import InputError, require_extra

FEWEST_OUTPUTS = 32  # channels of a group. Narrower convolutions are gates and output layers.
BETWEEN = ("Relu", "Add", "MaxPool")


def quantize(model: Any, feeds: Iterator[dict[str, np.ndarray]]) -> Any:
    """The model with 7-bit weights for each channel, and uint8 activations whose ranges the feeds show."""
    onnx, quantization = (require_extra(name, "onnx") for name in ("onnx", "onnxruntime.quantization"))

    class Feeds(quantization.CalibrationDataReader):  # type: ignore[name-defined]
        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(feeds, None)

    if not (nodes := _wide_convolutions(model.graph)):
        raise InputError("This model has no convolution wide enough to gain from int8. Leave out --int8.")
    with TemporaryDirectory() as folder:
        path = Path(folder, "int8.onnx")
        quantization.quantize_static(
            model,
            path,
            Feeds(),
            per_channel=True,
            reduce_range=True,  # with all 8 bits, sums overflow on x86 processors without VNNI
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            op_types_to_quantize=["Conv", *BETWEEN],
            nodes_to_quantize=nodes,
        )
        return onnx.load(path)


def _wide_convolutions(graph: Any) -> list[str]:
    """Their names, and those of the steps that join them, so that the maps between stay in int8."""
    shapes = {weight.name: weight.dims for weight in graph.initializer}
    names: list[str] = []
    quantized: set[str] = set()
    for node in graph.node:
        if node.op_type == "Conv":
            groups = math.prod(each.i for each in node.attribute if each.name == "group")
            chosen = shapes.get(node.input[1], [0])[0] >= FEWEST_OUTPUTS * groups
        else:
            chosen = node.op_type in BETWEEN and quantized.issuperset(node.input)
        if chosen:
            names.append(node.name)
            quantized.update(node.output)
    return names
