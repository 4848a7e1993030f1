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

_PATCHES, _PROBES, _PROBE_SPACING = 25, 7, 50.0
"""Along each side of the frame; along each side of a patch; and millimetres between those."""
_LEAVES, _DEEPEST = 2048, 18
_NEAR, _FAR = 150.0, 400.0
"""Millimetres within which a patch lies on the head, and at which a probe sees only background."""


class CentreForest(Network):
    outputs = ("pose",)
    int8 = False
    rays: Tensor
    places: Tensor
    probes: Tensor
    feature: Tensor
    threshold: Tensor
    onward: Tensor
    vote: Tensor

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.seed, side = recipe.seed, recipe.pixels
        rays = torch.tensor(frame_rays(side))
        along = ((torch.arange(_PATCHES) + 0.5) * side / _PATCHES).long()
        rows, columns = torch.cartesian_prod(along, along).T
        view = (rays[-1, -1] - rays[0, 0])[:2] * side / (side - 1)
        steps = (torch.arange(_PROBES) - _PROBES // 2) * _PROBE_SPACING
        fixed = {
            "rays": rays[rows, columns],
            "places": (torch.stack([columns, rows], dim=1) + 0.5) * 2 / side - 1,
            "probes": torch.cartesian_prod(steps, steps) * 2 / view,
        }
        for name, values in fixed.items():
            self.register_buffer(name, values, persistent=False)
        nodes = recipe.schedule.steps * 2 * _LEAVES
        self.register_buffer("feature", torch.zeros(nodes, dtype=torch.long))
        self.register_buffer("threshold", torch.zeros(nodes))
        self.register_buffer("onward", torch.arange(2 * nodes) // 2)
        self.register_buffer("vote", torch.zeros(nodes, 4))

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        """For each patch: the depths around it, less its own, and its point in space."""
        depth = pixels[:, None, ..., 0].float() * DEPTH_STEP

        def at(places: Tensor) -> Tensor:
            return functional.grid_sample(depth, places, "nearest", align_corners=False)[:, 0]

        own = at(self.places[None, :, None].expand(pixels.shape[0], -1, -1, -1))
        around = at(self.places[:, None] + self.probes / own.clamp(min=1)[..., None])
        return torch.where(around > 0, around - own, _FAR).clamp(-_FAR, _FAR), self.rays * own

    def _centres(self, features: Tensor, points: Tensor) -> Tensor:
        roots = torch.arange(0, len(self.feature), 2 * _LEAVES, device=points.device)
        node = roots + torch.zeros_like(features[..., :1], dtype=torch.long)
        for _ in range(_DEEPEST):
            right = features.gather(2, self.feature[node]) > self.threshold[node]
            node = self.onward[2 * node + right.long()]
        on_head, shift = self.vote[node].mean(dim=2).split([1, 3], dim=-1)
        centres = points + shift * _NEAR / (on_head + 1e-6)
        weights = (on_head**8 + 1e-20) * (points[..., 2:] > 0)
        return (weights * centres).sum(dim=1) / (weights.sum(dim=1) + 1e-30)

    def predict(self, pixels: Tensor) -> tuple[Tensor, ...]:
        return (self._centres(*self(pixels)),)

    def loss(self, raw: tuple[Tensor, ...], batch: Batch) -> Tensor:
        return (self._centres(*raw) - batch["label"][:, :3]).square().sum(dim=1).mean() / 2

    def solve(self, raw: tuple[Tensor, ...], batch: Batch, step: int) -> None:
        features, points = raw
        shift = (batch["label"][:, None, :3] - points) / _NEAR
        votes = functional.pad(shift, (1, 0), value=1) * (shift.norm(dim=-1, keepdim=True) < 1)
        seen = points[..., 2] > 0
        with needs_extra("papers"):
            from sklearn.tree import DecisionTreeRegressor
        grower = DecisionTreeRegressor(
            max_depth=_DEEPEST,
            max_leaf_nodes=_LEAVES,
            min_samples_leaf=4,
            max_features="sqrt",
            random_state=self.seed * 100_003 % 2**31 + step,
        )
        tree = grower.fit(features[seen].cpu().numpy(), votes[seen].cpu().numpy()).tree_
        root = step * 2 * _LEAVES
        own = slice(root, root + tree.node_count)
        children = torch.tensor([tree.children_left.tolist(), tree.children_right.tolist()]).T
        stay = torch.arange(tree.node_count)[:, None]
        self.onward.view(-1, 2)[own].copy_(root + torch.where(children < 0, stay, children))
        self.feature[own].copy_(torch.tensor(tree.feature.clip(0)))
        self.threshold[own].copy_(torch.tensor(tree.threshold))
        self.vote[own].copy_(torch.tensor(tree.value[..., 0]))
