"""Several ONNX models that read one input, joined by a module that combines their answers."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx.helper import make_node, make_tensor_value_info
from onnx.numpy_helper import from_array
from torch import Tensor, nn

from kinesic.core.errors import KinesicError
from kinesic.models.card import ModelCard
from kinesic.models.runner import INPUT_NAME
from kinesic.training.export.onnx_file import OPSET


def channels_of(card: ModelCard) -> int:
    return 3 * card.preprocessing["video"]["frames"]


def common_input(cards: list[ModelCard]) -> dict:
    """A model of one frame can share the input of one that reads several."""
    widest = max(cards, key=channels_of).preprocessing
    for card in cards:
        own = card.preprocessing
        if own["video"]["frames"] == 1:
            several = {key: widest["video"][key] for key in ("frames", "apart", "differences")}
            own = own | {"video": own["video"] | several}
        if own != widest:
            raise KinesicError(f"{card.name} reads another crop or video input than the others")
    return widest


def joined(
    files: list[Path],
    cards: list[ModelCard],
    combination: nn.Module,
    outputs: Sequence[str],
    sample: list[Tensor],
    flip: bool,
) -> onnx.ModelProto:
    """`sample` holds each member's outputs in turn. With `flip`, a batch gets its mirror image."""
    side = cards[0].preprocessing["pixels"]
    names = [f"{at}/{name}" for at in range(len(files)) for name in outputs]
    axes = {
        name: {0: "views", 1: "rows", 2: "columns"} if "mask" in name else {0: "views"}
        for name in names
    }
    with io.BytesIO() as exported, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            combination,
            tuple(sample),
            exported,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=OPSET,
            input_names=names,
            output_names=list(outputs),
            dynamic_axes=axes,
        )
        model = onnx.load_from_string(exported.getvalue())
    graph, views = model.graph, INPUT_NAME

    def sliced(source: str, target: str, *start_end_axis_step: int) -> onnx.NodeProto:
        bounds = [f"{target}/{at}" for at in range(4)]
        graph.initializer.extend(map(from_array, np.array([start_end_axis_step]).T, bounds))
        return make_node("Slice", [source, *bounds], [target])

    nodes = []
    if flip:
        views = "views"
        nodes.append(sliced(INPUT_NAME, "mirrored", -1, -side - 1, 2, -1))
        nodes.append(make_node("Concat", [INPUT_NAME, "mirrored"], [views], axis=0))
    for at, (file, card) in enumerate(zip(files, cards, strict=True)):
        member = onnx.compose.add_prefix_graph(onnx.load(file).graph, f"{at}/")
        nodes += [sliced(views, f"{at}/{INPUT_NAME}", 0, channels_of(card), 3, 1), *member.node]
        graph.initializer.extend(member.initializer)
    shape: list[str | int] = ["batch", side, side, max(map(channels_of, cards))]
    whole = onnx.helper.make_graph(
        [*nodes, *graph.node],
        "ensemble",
        [make_tensor_value_info(INPUT_NAME, onnx.TensorProto.UINT8, shape)],
        [make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs],
        graph.initializer,
    )
    graph.CopyFrom(whole)
    return model
