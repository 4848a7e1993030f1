"""Rewriting parts of a quantised graph into equal ones that run much faster."""

import math
from collections.abc import Iterable

import numpy as np
import onnx
from onnx.helper import make_attribute, make_node
from onnx.numpy_helper import from_array, to_array

from kinesic.models.runner import INPUT_NAME
from kinesic.training.networks.layers import INPUT_SCALE, INPUT_ZERO


def speed_up_stem(graph: onnx.GraphProto) -> None:
    """The input already is the layer's quantised form, so it skips the trip through floats.

    The fast int8 kernels want channels in fours. Reading each stride's worth of pixels in a row
    as one wide pixel gives them that. Rows are padded first, so that the kernel begins at one.
    """
    stem = next(node for node in graph.node if node.op_type == "Conv")
    settings = {attribute.name: list(attribute.ints) for attribute in stem.attribute}
    stride, padding = settings["strides"][1], settings["pads"][1]
    dequantised = next(node for node in graph.node if stem.input[1] in node.output)
    stored = next(weight for weight in graph.initializer if weight.name == dequantised.input[0])
    kernel = to_array(stored)
    outputs, channels, height, width = kernel.shape
    taps = math.ceil(width / stride)
    kernel = np.pad(kernel, ((0, 0), (0, 0), (0, 0), (0, taps * stride - width)))
    kernel = kernel.reshape(outputs, channels, height, taps, stride).transpose(0, 4, 1, 2, 3)
    stored.CopyFrom(from_array(kernel.reshape(outputs, -1, height, taps), stored.name))
    del stem.attribute[:]
    pads, after = [padding, 0, padding, 0], (taps - 1) * stride - padding
    stem.attribute.extend([make_attribute("strides", [stride, 1]), make_attribute("pads", pads)])
    stem.input[0] = "input_levels"
    graph.initializer.extend(
        [
            from_array(np.array([0, 0, -1], np.int64), "line_shape"),
            from_array(channels * np.array([0, 0, padding, 0, 0, after], np.int64), "line_pads"),
            from_array(np.array([0, 0, -1, stride * channels], np.int64), "input_shape"),
            from_array(np.array(INPUT_SCALE, np.float32), "input_scale"),
            from_array(np.array(INPUT_ZERO, np.uint8), "input_zero"),
        ]
    )
    nodes = [
        make_node("Reshape", [INPUT_NAME, "line_shape"], ["input_lines"]),
        make_node("Pad", ["input_lines", "line_pads", "input_zero"], ["input_padded"]),
        make_node("Reshape", ["input_padded", "input_shape"], ["input_rows"]),
        make_node("Transpose", ["input_rows"], ["input_planes"], perm=[0, 3, 1, 2]),
        make_node(
            "DequantizeLinear", ["input_planes", "input_scale", "input_zero"], ["input_levels"]
        ),
        *graph.node,
    ]
    del graph.value_info[:]
    _keep_only_used(graph, nodes)


def speed_up_doubling(graph: onnx.GraphProto) -> None:
    """Resize copies byte by byte. With channels last, two joins copy whole pixels and rows."""
    maker = {name: node for node in graph.node for name in node.output}
    weights, nodes = {weight.name: weight for weight in graph.initializer}, []
    for node in graph.node:
        layer = maker.get(node.input[0]) if node.op_type == "QuantizeLinear" else None
        if layer is None or layer.op_type != "Resize":
            nodes.append(node)
            continue
        levels, doubled = maker[layer.input[0]].input[0], node.output[0]
        while layer.op_type != "Conv":
            layer = maker[layer.input[0]]
        channels = weights[maker[layer.input[1]].input[0]].dims[0]
        last, wide, high, shape, whole = (f"{doubled}/{at}" for at in range(5))
        graph.initializer.append(from_array(np.array([0, -1, 0, channels], np.int64), shape))
        nodes += [
            make_node("Transpose", [levels], [last], perm=[0, 2, 3, 1]),
            make_node("Concat", [last, last], [wide], axis=3),
            make_node("Concat", [wide, wide], [high], axis=2),
            make_node("Reshape", [high, shape], [whole]),
            make_node("Transpose", [whole], [doubled], perm=[0, 3, 1, 2]),
        ]
    _keep_only_used(graph, nodes)


def _keep_only_used(graph: onnx.GraphProto, nodes: Iterable[onnx.NodeProto]) -> None:
    used, kept = {output.name for output in graph.output}, []
    for node in reversed(list(nodes)):
        if used.intersection(node.output):
            used.update(node.input)
            kept.append(onnx.NodeProto.FromString(node.SerializeToString()))
    del graph.node[:]
    graph.node.extend(reversed(kept))
    for weight in [weight for weight in graph.initializer if weight.name not in used]:
        graph.initializer.remove(weight)
