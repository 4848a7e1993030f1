"""From a checkpoint to one ONNX file that carries its card."""

import io
import logging
import tempfile
import warnings
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from kinesic.core.errors import KinesicError
from kinesic.io.atomic import atomic_output, check_output
from kinesic.models.card import CARD_KEY, ModelCard
from kinesic.models.model import Model
from kinesic.models.runner import INPUT_NAME
from kinesic.models.runtime import onnx_runtime
from kinesic.training.engine.checkpoint import Checkpoint
from kinesic.training.engine.loop import predictions
from kinesic.training.engine.task import Network, Task
from kinesic.training.export.int8_rewrites import speed_up_doubling, speed_up_stem
from kinesic.training.tasks.registry import task_for

MOST_POINTS_LOST = 2.0
"""How far any figure may fall from float to int8."""
OPSET = 17
_CALIBRATION_BATCHES = 16
_QUANTISED = ("Conv", "Add", "Relu", "Resize", "MaxPool")

onnx_runtime().set_default_logger_severity(3)


class _Predicting(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        return self.network.predict(pixels)


def export(
    checkpoint: Path, data: Path, output: Path, overwrite: bool = False, examples: int = 2000
) -> ModelCard:
    """Write `output`, and the trainable form beside it."""
    trainable = output.with_suffix(".safetensors")
    for path in (output, trainable):
        check_output(path, overwrite, [checkpoint])
    stored = Checkpoint.read(checkpoint).trainable_form()
    recipe = stored.recipe
    task = task_for(recipe, data)
    network = task.network().eval()
    stored.restore(network, [])
    if network.int8:
        graph = quantised(network, task)
    else:
        graph = float_graph(network, task.batch([0], 2)["pixels"])
    card = ModelCard(
        name=recipe.name,
        task=recipe.task,
        preprocessing=task.preprocessing(),
        skeleton=list(task.skeleton),
        training_data=[{"credit": s.credit, "terms": s.terms} for s in recipe.data],
        terms=recipe.terms,
    )
    held_out = task.batch([], examples, held_out=True)
    exact = task.figures(predictions(network, held_out["pixels"]), held_out)
    predicted = answers_of(Model(with_card(graph, card)), held_out["pixels"])
    rounded = task.figures(predicted, held_out)
    check_agreement(exact, rounded)
    figures = {
        f"{name}, {form}": round(values[name], 1)
        for name in exact
        for form, values in (("float", exact), ("int8" if network.int8 else "float", rounded))
    }
    card = replace(card, figures=figures, calibration=task.calibration(predicted, held_out))
    with atomic_output(output, overwrite) as partial:
        partial.write_bytes(with_card(graph, card))
        stored.write(trainable, overwrite)
    return card


def check_agreement(exact: dict[str, float], rounded: dict[str, float]) -> None:
    for name, value in exact.items():
        if rounded[name] < value - MOST_POINTS_LOST:
            raise KinesicError(
                f"quantising spoils the model: {name} falls from {value:.1f} to {rounded[name]:.1f}"
            )


def answers_of(model: Model, pixels: np.ndarray) -> list[np.ndarray]:
    parts = [model(pixels[at : at + 16]).values() for at in range(0, len(pixels), 16)]
    return [np.concatenate(part) for part in zip(*parts, strict=True)]


def with_card(graph: onnx.ModelProto, card: ModelCard) -> bytes:
    onnx.helper.set_model_props(graph, {CARD_KEY: card.to_json()})
    return graph.SerializeToString()


def float_graph(network: Network, sample: np.ndarray) -> onnx.ModelProto:
    input_axes = {0: "batch", 1: "height", 2: "width"} if network.any_size else {0: "batch"}
    with io.BytesIO() as exported, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _Predicting(network).eval(),
            (torch.from_numpy(sample),),
            exported,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=OPSET,
            input_names=[INPUT_NAME],
            output_names=list(network.outputs),
            dynamic_axes={INPUT_NAME: input_axes},
        )
        return onnx.load_from_string(exported.getvalue())


def quantised(network: Network, task: Task) -> onnx.ModelProto:
    from onnxruntime import quantization

    method, count = quantization.CalibrationMethod.MinMax, _CALIBRATION_BATCHES
    options: dict[str, object] = {"CalibMovingAverage": True, "CalibMaxIntermediateOutputs": None}
    if network.has_outliers:
        # This method holds all the activations at once.
        method, count = quantization.CalibrationMethod.Percentile, count // 2
        options = {"CalibPercentile": 99.99}
    calibration = [task.batch([0, n], 16)["pixels"] for n in range(count)]

    class Batches(quantization.CalibrationDataReader):
        remaining = iter(calibration)

        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(({INPUT_NAME: pixels} for pixels in self.remaining), None)

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(), redirect_stdout(None):
        warnings.simplefilter("ignore")
        exact, rounded = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(graph := float_graph(network, calibration[0][:2]), exact)
        # The output layers stay in float: they are cheap, and set the precision.
        trunk = [
            node.name
            for node in graph.graph.node
            if node.op_type in _QUANTISED and ("/trunk/" in node.name or "/squeeze/" in node.name)
        ]
        logging.disable(logging.WARNING)
        try:
            quantization.quantize_static(
                exact,
                rounded,
                Batches(),
                nodes_to_quantize=trunk,
                per_channel=True,
                # Full-range weights overflow the AVX2 kernels.
                reduce_range=True,
                activation_type=quantization.QuantType.QUInt8,
                calibrate_method=method,
                extra_options=options,
            )
        finally:
            logging.disable(logging.NOTSET)
        graph = onnx.load(rounded)
    speed_up_stem(graph.graph)
    speed_up_doubling(graph.graph)
    return graph
