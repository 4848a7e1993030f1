"""Orthogonalised momentum (Muon) for convolutions, and AdamW for the rest; or plain SGD.

PyTorch's own Muon takes only matrices. On a budget of CPU minutes it is worth having for kernels.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from kinesic.training.engine.recipe import Schedule

KERNEL_RMS = 0.08
"""The root mean square of a normalised layer's kernel at which the usual rates suit it."""


class KernelMuon(torch.optim.Optimizer):
    def __init__(self, kernels: Iterable[Tensor], decay: float, precision: torch.dtype) -> None:
        super().__init__(kernels, {"lr": 0.0, "weight_decay": decay})
        self.precision = precision

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for kernel in group["params"]:
                state = self.state[kernel]
                if not state:
                    state["momentum"] = torch.zeros_like(kernel)
                nesterov = kernel.grad.lerp(state["momentum"].lerp_(kernel.grad, 0.05), 0.95)
                rows = nesterov.permute(0, 2, 3, 1)
                update = _orthogonal(rows.flatten(1).to(self.precision))
                kernel.mul_(1 - group["lr"] * group["weight_decay"])
                # This size makes a step as long as AdamW's, so that both share one rate.
                length = 0.2 * max(update.shape) ** 0.5 * group["lr"]
                kernel.sub_(update.view(rows.shape).permute(0, 3, 1, 2), alpha=length)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Push all singular values towards one, by a quintic Newton-Schulz iteration."""
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix


def optimisers_for(
    network: nn.Module, schedule: Schedule, precision: torch.dtype
) -> list[torch.optim.Optimizer]:
    """A layer with a `rate_scale` learns by AdamW, at that part of the schedule's rate."""
    if schedule.optimiser == "solve":
        return []
    scaled = [layer for layer in network.modules() if hasattr(layer, "rate_scale")]
    own = set(network.parameters()).difference(*(layer.parameters() for layer in scaled))
    kernels, matrices, vectors = [], [], []
    for weight in (w for w in network.parameters() if w.requires_grad and w in own):
        if weight.ndim == 4 and weight.shape[-1] > 1:
            kernels.append(weight)
        elif weight.ndim > 1:
            matrices.append(weight)
        else:
            vectors.append(weight)
    groups: list[dict[str, Any]] = [{"params": matrices}, {"params": vectors, "weight_decay": 0.0}]
    for layer in scaled:
        weights = [weight for weight in layer.parameters() if weight.requires_grad]
        groups.append({"params": weights, "rate_scale": layer.rate_scale, "weight_decay": 0.0})
    if schedule.optimiser == "sgd":
        matrices += kernels
        return [torch.optim.SGD(groups, 0, 0.9, weight_decay=schedule.weight_decay, fused=True)]
    return [
        *([KernelMuon(kernels, schedule.weight_decay, precision)] if kernels else []),
        torch.optim.AdamW(
            groups, betas=(0.9, 0.99), weight_decay=schedule.weight_decay, fused=True
        ),
    ]


def rate_at(step: int, schedule: Schedule) -> float:
    if schedule.drops:
        passed = sum(step >= round(share * schedule.steps) for share in schedule.drops)
        return schedule.rate * 0.1**passed
    warm_up = (step + 1) / min(200, schedule.steps / 10)
    decay = (1 - step / schedule.steps) / schedule.decay_share
    return schedule.rate * min(1.0, warm_up, decay)
