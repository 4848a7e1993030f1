"""An exported graph, run by PyTorch in floats."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from onnx.numpy_helper import to_array
from torch import Tensor

from kinesic.core.errors import KinesicError
from kinesic.models.runner import INPUT_NAME, Outputs
from kinesic.training.devices.operators import OPERATORS

_LONGEST_SHAPE = 8


class _Step(NamedTuple):
    operator: Callable[..., Any]
    inputs: list[str]
    outputs: list[str]

    def run(self, values: dict[str, Any]) -> None:
        result = self.operator(*(values[name] for name in self.inputs))
        values.update(
            zip(self.outputs, [result] if torch.is_tensor(result) else result, strict=True)
        )


class TorchGraph:
    def __init__(self, serialised: bytes, device: str) -> None:
        graph = onnx.load_from_string(serialised).graph
        self.device, self.outputs = device, [output.name for output in graph.output]
        # An input that is left out has an empty name.
        known: dict[str, Any] = {"": None} | {own.name: _tensor(own) for own in graph.initializer}
        self.steps: list[_Step] = []
        for step in map(_step_of, graph.node):
            if known.keys() >= set(step.inputs):
                step.run(known)
            else:
                self.steps.append(step)
        self.last_use = {name: step for step in self.steps for name in step.inputs}
        self.constants = {name: self._placed(known[name]) for name in known.keys() & self.last_use}

    def _placed(self, constant: Tensor | None) -> Tensor | None:
        """Weights go to the device. Small tensors may be shapes, which are read from here."""
        if constant is None or constant.numel() <= _LONGEST_SHAPE:
            return constant
        return constant.to(self.device)

    @torch.inference_mode()
    def tensors(self, pixels: Tensor) -> dict[str, Tensor]:
        values = self.constants | {INPUT_NAME: pixels.to(self.device)}
        for step in self.steps:
            step.run(values)
            for name in step.inputs:
                if self.last_use[name] is step and name not in self.outputs:
                    values.pop(name, None)
        return {name: values[name] for name in self.outputs}  # type: ignore[misc]

    def __call__(self, pixels: np.ndarray) -> Outputs:
        outputs = self.tensors(torch.from_numpy(np.ascontiguousarray(pixels)))
        return {name: values.cpu().numpy() for name, values in outputs.items()}


def _step_of(node: onnx.NodeProto) -> _Step:
    if node.op_type not in OPERATORS:
        raise KinesicError(f"--device cannot run a model that uses the operator {node.op_type}")
    attributes = {
        own.name: _tensor(own.t) if own.type == own.TENSOR else onnx.helper.get_attribute_value(own)
        for own in node.attribute
    }
    operator = functools.partial(OPERATORS[node.op_type], **attributes)
    return _Step(operator, list(node.input), list(node.output))


def _tensor(stored: onnx.TensorProto) -> Tensor:
    return torch.tensor(to_array(stored))
