"""The ONNX operators that our exported graphs use, in PyTorch.

Each takes its inputs in order, and its attributes by name. Tensors that only describe shapes stay
on the processor, so that reading them never waits for a GPU.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from onnx.helper import tensor_dtype_to_np_dtype
from torch import Tensor
from torch.nn import functional

Operator = Callable[..., Any]


def _together(*tensors: Tensor) -> list[Tensor]:
    device = next((own.device for own in tensors if own.device.type != "cpu"), "cpu")
    # PyTorch takes a scalar from any device.
    return [own.to(device, non_blocking=True) if own.ndim else own for own in tensors]


def _elementwise(function: Operator) -> Operator:
    return lambda *tensors: function(*_together(*tensors))


def _reduction(function: Operator) -> Operator:
    def reduced(
        x: Tensor, given: Tensor | None = None, *, axes: Any = None, keepdims: int = 1
    ) -> Any:
        return function(x, dim=axes if given is None else given.tolist(), keepdim=bool(keepdims))

    return reduced


def _quantise(x: Tensor, scale: Tensor, zero: Tensor) -> Tensor:
    """Values stay floats in their own units. Only the range is kept, which holds any ReLU."""
    step, least = float(scale), -float(zero)
    return x.clamp(least * step, (least + 255) * step)


def _dequantise(x: Tensor, scale: Tensor, zero: Tensor | None = None, axis: int = 1) -> Tensor:
    if x.is_floating_point():
        return x
    shape = [-1 if scale.ndim and at == axis % x.ndim else 1 for at in range(x.ndim)]
    zero = torch.zeros_like(scale) if zero is None else zero
    x, scale, zero = _together(x, scale.reshape(shape), zero.reshape(shape))
    return (x.float() - zero) * scale


def _convolve(
    x: Tensor, *weights: Tensor, strides: Any, pads: Any, group: int = 1, **_: Any
) -> Tensor:
    convolve: Operator = functional.conv2d
    return convolve(*_together(x, *weights), stride=strides, padding=pads[:2], groups=group)


def _max_pool(
    x: Tensor, kernel_shape: Any, strides: Any, pads: Any, ceil_mode: int = 0, **_: Any
) -> Tensor:
    return functional.max_pool2d(x, kernel_shape, strides, pads[:2], ceil_mode=bool(ceil_mode))


def _resize(x: Tensor, _: Any, scales: Any, sizes: Any = None, *, mode: bytes, **__: Any) -> Tensor:
    size = (np.multiply(x.shape, scales.tolist()) if sizes is None else sizes).tolist()[2:]
    return functional.interpolate(x, list(map(int, size)), mode=_MODES[mode])


def _slice(x: Tensor, starts: Tensor, ends: Tensor, axes: Tensor, steps: Any = None) -> Tensor:
    steps = [1] * len(axes) if steps is None else steps.tolist()
    for start, end, axis, step in zip(
        *(t.tolist() for t in (starts, ends, axes)), steps, strict=True
    ):
        kept = range(x.shape[axis])[start:end:step]
        ascending = kept if step > 0 else kept[::-1]
        x = x.movedim(axis, 0)[ascending.start : ascending.stop : ascending.step].movedim(0, axis)
        x = x if step > 0 else x.flip(axis)
    return x


def _reshape(x: Tensor, shape: Tensor, **_: Any) -> Tensor:
    return x.reshape([size or x.shape[at] for at, size in enumerate(shape.tolist())])


def _pad(x: Tensor, pads: Tensor, value: Tensor | None = None, **_: Any) -> Tensor:
    last_first = pads.reshape(2, -1).T.flip(0).flatten().tolist()
    return functional.pad(x, last_first, value=0 if value is None else value.item())


def _unsqueeze(x: Tensor, axes: Tensor) -> Tensor:
    for axis in axes.tolist():
        x = x.unsqueeze(axis)
    return x


def _gather(x: Tensor, indices: Tensor, axis: int = 0) -> Tensor:
    x, flat = _together(x, indices.flatten() % x.shape[axis])
    taken = x.index_select(axis, flat)
    return taken.reshape((*x.shape[:axis], *indices.shape, *x.shape[axis:][1:]))


def _split(x: Tensor, sizes: Tensor, axis: int = 0) -> Sequence[Tensor]:
    return x.split(sizes.tolist(), axis)


def _divide(a: Tensor, b: Tensor) -> Tensor:
    return a.div(b, rounding_mode=None if a.is_floating_point() else "trunc")


def _cast(x: Tensor, to: int) -> Tensor:
    return x.to(torch.from_numpy(np.zeros(0, tensor_dtype_to_np_dtype(to))).dtype)


def _clip(x: Tensor, least: Tensor | None = None, most: Tensor | None = None) -> Tensor:
    return x.clamp(*(None if bound is None else bound.item() for bound in (least, most)))


_MODES = {
    b"nearest": "nearest",
    b"linear": "bilinear",
    b"bilinear": "bilinear",
    b"cubic": "bicubic",
}
_SAME_IN_PYTORCH = {
    "Abs": torch.abs, "Add": torch.add, "Div": _divide, "Equal": torch.eq, "Erf": torch.erf,
    "Exp": torch.exp, "Greater": torch.gt, "Identity": lambda x: x, "Log": torch.log,
    "MatMul": torch.matmul, "Mul": torch.mul, "Neg": torch.neg, "Pow": torch.pow,
    "Reciprocal": torch.reciprocal, "Relu": torch.relu, "Sigmoid": torch.sigmoid,
    "Sqrt": torch.sqrt, "Sub": torch.sub, "Where": torch.where,
}  # fmt: skip
OPERATORS: dict[str, Operator] = (
    {
        name: _elementwise(function)  # type: ignore[arg-type]
        for name, function in _SAME_IN_PYTORCH.items()
    }
    | {
        "ArgMax": lambda x, axis, keepdims, **_: x.argmax(axis, bool(keepdims)),
        "Cast": _cast,
        "Clip": _clip,
        "Concat": lambda *parts, axis: torch.cat(_together(*parts), axis),
        "Constant": lambda value: value,
        "ConstantOfShape": lambda shape, value: value.new_full(shape.tolist(), value.item()),
        "Conv": _convolve,
        "DepthToSpace": lambda x, blocksize, mode: functional.pixel_shuffle(x, blocksize),
        "DequantizeLinear": _dequantise,
        "Expand": lambda x, shape: x.expand(torch.broadcast_shapes(x.shape, shape.tolist())),
        "Flatten": lambda x, axis=1: x.reshape(x.shape[:axis].numel(), -1),
        "Gather": _gather,
        "GatherElements": lambda x, indices, axis: x.gather(axis, indices.to(x.device)),
        "Gemm": lambda x, w, bias, transB=0, **_: torch.addmm(
            *_together(bias, x, w.T if transB else w)
        ),
        "GridSample": lambda x, grid, mode, **_: functional.grid_sample(
            x, grid, _MODES[mode], align_corners=False
        ),
        "LayerNormalization": lambda x, gain, bias, axis, epsilon: functional.layer_norm(
            x, x.shape[axis:], gain, bias, epsilon
        ),
        "MaxPool": _max_pool,
        "Pad": _pad,
        "QuantizeLinear": _quantise,
        "ReduceL2": _reduction(torch.linalg.vector_norm),
        "ReduceMean": _reduction(torch.mean),
        "ReduceSum": _reduction(torch.sum),
        "Reshape": _reshape,
        "Resize": _resize,
        "Shape": lambda x: torch.tensor(x.shape),
        "Slice": _slice,
        "Softmax": lambda x, axis: x.softmax(axis),
        "Split": _split,
        "Squeeze": lambda x, axes: x.squeeze(axes.tolist()),
        "Tile": lambda x, repeats: x.repeat(repeats.tolist()),
        "Transpose": lambda x, perm: x.permute(perm),
        "Unsqueeze": _unsqueeze,
    }
)
