"""The finder: a map of where somebody is, with their exact place and size at each cell."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kinesic.training.engine.recipe import Recipe
from kinesic.training.engine.task import Batch, Example, Network
from kinesic.training.networks.layers import STRIDE, Trunk

_USUAL_SIZE_PIXELS = 24.0


class FinderNetwork(Network):
    outputs = ("map",)
    any_size = True

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.has_outliers = recipe.network.mobilenet
        self.trunk = Trunk(recipe.network)
        self.marks = nn.Conv2d(recipe.network.head, 4, 1)
        self.marks.bias = nn.Parameter(torch.tensor([-4.0, 0, 0, 0]))

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        return (self.marks(self.trunk(pixels)[0]),)

    def predict(self, pixels: Tensor) -> tuple[Tensor, ...]:
        """For each cell: a score, the shift from its centre to the mark, and the size."""
        logit, shift, log_size = self(pixels)[0].split([1, 2, 1], dim=1)
        size = log_size.exp() * _USUAL_SIZE_PIXELS
        return (torch.cat([logit.sigmoid(), shift * size, size], dim=1),)

    def loss(self, raw: tuple[Tensor, ...], batch: Batch) -> Tensor:
        logits, boxes, heat = raw[0][:, 0].float(), raw[0][:, 1:].float(), batch["heat"]
        cross_entropy = functional.binary_cross_entropy_with_logits(logits, heat, reduction="none")
        focal_loss = cross_entropy * (logits.sigmoid() - heat).square()
        box_loss = (boxes - batch["boxes"]).abs().sum(dim=1) * heat
        return ((2 * focal_loss + box_loss) * batch["weight"]).sum() / len(heat)


def finder_targets(marks: np.ndarray, known: np.ndarray) -> Example:
    """Targets for marks of x, y and size. Cells that are not `known` teach nothing."""
    rows, columns = np.indices(known.shape) * STRIDE + (STRIDE - 1) / 2
    heat = np.zeros(known.shape, np.float32)
    weight = known.astype(np.float32)
    values = np.zeros((3, *known.shape), np.float32)
    for x, y, size in marks:
        spread = max(0.65 * STRIDE, 0.22 * size)
        own = np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * spread**2))
        own /= max(own.max(), 0.5)
        mine = (own > heat) & (own > 0.1)
        heat[mine] = own[mine]
        # A large person covers more cells, and should not count for more.
        weight[mine] = 0.65 * STRIDE / spread
        values[0, mine], values[1, mine] = (x - columns[mine]) / size, (y - rows[mine]) / size
        values[2, mine] = np.log(size / _USUAL_SIZE_PIXELS)
    return {"heat": heat, "weight": weight, "boxes": values}


def finder_figures(predicted: list[np.ndarray], truth: Example) -> dict[str, float]:
    score, heat = predicted[0][:, 0], truth["heat"]
    shown = heat.max(axis=(1, 2)) > 0.9
    found = (score * (heat > 0.4)).max(axis=(1, 2)) > 0.35
    invented = (score * (heat == 0) * truth["weight"]).max(axis=(1, 2)) > 0.35
    return {
        "tiles with their subject found": 100 * float(found[shown].mean()),
        "tiles with no false find": 100 * float(1 - invented.mean()),
    }
