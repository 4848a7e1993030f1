"""A random forest whose patches of depth vote for a head's centre, after Fanelli et al. (2011).

scikit-learn grows one tree in each step of the trainer. The trees are kept as tensors, so that
they are saved, exported and run like any network.
"""

import torch
from torch import Tensor
from torch.nn import functional

from kinesic.core.errors import needs_extra
from kinesic.head.whole_frame import DEPTH_STEP, frame_rays
from kinesic.training.engine.recipe import Recipe
from kinesic.training.engine.task import Batch, Network

_PATCHES, _PROBES, _PROBE_MM = 25, 7, 50.0
"""Patches along a side of the frame, probes along a side of a patch, and the probes' spacing."""
_MAX_LEAVES, _MAX_DEPTH = 2048, 18
_NEAR_MM, _FAR_MM = 150.0, 400.0
"""A patch this near the centre is on the head. Depth differences are clipped to the second."""


class CentreForest(Network):
    """From a whole frame to the head's centre (batch, 3) in millimetres."""

    outputs = ("pose",)
    int8 = False
    rays: Tensor
    patches: Tensor
    probes: Tensor
    feature: Tensor
    threshold: Tensor
    onward: Tensor
    """(2 * nodes,): each node's left and right child. A leaf points to itself."""
    vote: Tensor
    """(nodes, 4): the probability of being on the head, and that times the offset to its centre."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.seed, side = recipe.seed, recipe.pixels
        rays = torch.tensor(frame_rays(side))
        along = ((torch.arange(_PATCHES) + 0.5) * side / _PATCHES).long()
        rows, columns = torch.cartesian_prod(along, along).T
        extent = (rays[-1, -1] - rays[0, 0])[:2] * side / (side - 1)
        steps = (torch.arange(_PROBES) - _PROBES // 2) * _PROBE_MM
        fixed = {
            "rays": rays[rows, columns],
            "patches": (torch.stack([columns, rows], dim=1) + 0.5) * 2 / side - 1,
            "probes": torch.cartesian_prod(steps, steps) * 2 / extent,
        }
        for name, values in fixed.items():
            self.register_buffer(name, values, persistent=False)
        nodes = recipe.schedule.steps * 2 * _MAX_LEAVES
        self.register_buffer("feature", torch.zeros(nodes, dtype=torch.long))
        self.register_buffer("threshold", torch.zeros(nodes))
        self.register_buffer("onward", torch.arange(2 * nodes) // 2)
        self.register_buffer("vote", torch.zeros(nodes, 4))

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        """Each patch's relative depths (batch, patches, probes) and point (batch, patches, 3)."""
        depth = pixels[:, None, ..., 0].float() * DEPTH_STEP

        def sample(patches: Tensor) -> Tensor:
            return functional.grid_sample(depth, patches, "nearest", align_corners=False)[:, 0]

        middle = sample(self.patches[None, :, None].expand(pixels.shape[0], -1, -1, -1))
        around = sample(self.patches[:, None] + self.probes / middle.clamp(min=1)[..., None])
        relative = torch.where(around > 0, around - middle, _FAR_MM).clamp(-_FAR_MM, _FAR_MM)
        return relative, self.rays * middle

    def _centres(self, features: Tensor, points: Tensor) -> Tensor:
        roots = torch.arange(0, len(self.feature), 2 * _MAX_LEAVES, device=points.device)
        node = roots + torch.zeros_like(features[..., :1], dtype=torch.long)
        for _ in range(_MAX_DEPTH):
            right = features.gather(2, self.feature[node]) > self.threshold[node]
            node = self.onward[2 * node + right.long()]
        on_head, shift = self.vote[node].mean(dim=2).split([1, 3], dim=-1)
        centres = points + shift * _NEAR_MM / (on_head + 1e-6)
        weights = (on_head**8 + 1e-20) * (points[..., 2:] > 0)
        return (weights * centres).sum(dim=1) / (weights.sum(dim=1) + 1e-30)

    def predict(self, pixels: Tensor) -> tuple[Tensor, ...]:
        return (self._centres(*self(pixels)),)

    def loss(self, raw: tuple[Tensor, ...], batch: Batch) -> Tensor:
        return (self._centres(*raw) - batch["label"][:, :3]).square().sum(dim=1).mean() / 2

    def solve(self, raw: tuple[Tensor, ...], batch: Batch, step: int) -> None:
        """Grow tree number `step` on this batch."""
        features, points = raw
        shift = (batch["label"][:, None, :3] - points) / _NEAR_MM
        votes = functional.pad(shift, (1, 0), value=1) * (shift.norm(dim=-1, keepdim=True) < 1)
        seen = points[..., 2] > 0
        with needs_extra("papers"):
            from sklearn.tree import DecisionTreeRegressor
        regressor = DecisionTreeRegressor(
            max_depth=_MAX_DEPTH,
            max_leaf_nodes=_MAX_LEAVES,
            min_samples_leaf=4,
            max_features="sqrt",
            random_state=self.seed * 100_003 % 2**31 + step,
        )
        tree = regressor.fit(features[seen].cpu().numpy(), votes[seen].cpu().numpy()).tree_
        root = step * 2 * _MAX_LEAVES
        nodes = slice(root, root + tree.node_count)
        children = torch.tensor([tree.children_left.tolist(), tree.children_right.tolist()]).T
        stay = torch.arange(tree.node_count)[:, None]
        self.onward.view(-1, 2)[nodes].copy_(root + torch.where(children < 0, stay, children))
        self.feature[nodes].copy_(torch.tensor(tree.feature.clip(0)))
        self.threshold[nodes].copy_(torch.tensor(tree.threshold))
        self.vote[nodes].copy_(torch.tensor(tree.value[..., 0]))
