"""Ways to combine pose models' answers, with one weight for each model and joint."""

import numpy as np
import torch
from scipy.optimize import nnls
from torch import Tensor, nn

from kinesic.core.skeleton import JOINTS, OTHER_SIDE, SEVEN
from kinesic.training.engine.recipe import Recipe
from kinesic.training.engine.task import Example
from kinesic.training.tasks.body.calibration import labelled_by_people
from kinesic.training.tasks.body.pose_network import PoseNetwork
from kinesic.training.tasks.papers.body_regression import JointNetwork

_AGREEMENT = 0.2
"""Shoulder widths between two answers at which they begin to count as different places."""
_EVENNESS = 0.003


class WeightedMean(nn.Module):
    """Equation 2 of Pfister et al. (2014), for regression networks."""

    outputs = JointNetwork.outputs

    def __init__(self, members: int) -> None:
        super().__init__()
        self.shares = torch.zeros(members, len(SEVEN))

    def forward(self, *joints: Tensor) -> tuple[Tensor, ...]:
        return ((torch.stack(joints) * self.shares[:, None, :, None]).sum(dim=0),)

    def fit(self, answers: list[Tensor], truth: Example, recipe: Recipe) -> None:
        misses = np.nan_to_num(np.stack(answers, axis=-1) - truth["xy"][..., None])
        for joint in range(len(SEVEN)):
            # The row of ones keeps the weights from all being zero; they are scaled afterwards.
            rows = np.vstack([np.ones(len(answers)), misses[:, joint].reshape(-1, len(answers))])
            weights = nnls(rows, np.eye(len(rows), 1)[:, 0])[0]
            self.shares[:, joint] = torch.from_numpy(weights / weights.sum())


class AgreeingMean(nn.Module):
    """The weighted mean of the answers that agree.

    Halfway between a wrist and something that was taken for it lies nothing. It takes each
    member's outputs in turn. With `flip`, each batch ends with its mirror image.
    """

    outputs = PoseNetwork.outputs

    def __init__(self, members: int, pixels: int, flip: bool) -> None:
        super().__init__()
        self.pixels, self.flip = pixels, flip
        self.log_weights = nn.Parameter(torch.zeros(members, len(JOINTS)))

    @property
    def shares(self) -> Tensor:
        return self.log_weights.softmax(dim=0)

    def forward(self, *answers: Tensor) -> tuple[Tensor, ...]:
        count = len(self.outputs)
        joints, visible, person, mask = (torch.stack(answers[at::count]) for at in range(count))
        weights = self.shares[:, None]
        if self.flip:
            weights = torch.cat([weights, weights]) / 2
            joints, visible, person, mask = self._unflipped(joints, visible, person, mask)
        xy, votes, person = joints[..., :2], weights * joints[..., 2] + 1e-9, person.mean(dim=0)
        apart = (xy[:, None] - xy).square().sum(dim=-1) / (_AGREEMENT * person[:, 1:]).square()
        support = votes * (-apart / 2).exp()
        best = support.sum(dim=1, keepdim=True).argmax(dim=0, keepdim=True)
        support = support.gather(0, best.expand_as(support[:1]))[0][..., None]
        total = support.sum(dim=0)
        joints = torch.cat([(support * xy).sum(dim=0) / total, total], dim=-1)
        return joints, (weights * visible).sum(dim=0), person, mask.mean(dim=0)

    def _unflipped(self, *stacked: Tensor) -> list[Tensor]:
        plain, (joints, visible, person, mask) = zip(
            *(values.chunk(2, dim=1) for values in stacked), strict=True
        )
        joints = joints * torch.tensor([-1.0, 1, 1]) + torch.tensor([self.pixels - 1.0, 0, 0])
        mirrored = joints[:, :, OTHER_SIDE], visible[:, :, OTHER_SIDE], person, mask.flip(-1)
        return [torch.cat(pair) for pair in zip(plain, mirrored, strict=True)]

    def fit(self, answers: list[Tensor], truth: Example, recipe: Recipe) -> None:
        answers = list(answers)
        answers[3::4] = [masks[:, :1, :1] for masks in answers[3::4]]
        counts = labelled_by_people(recipe, truth)
        scored = torch.from_numpy((truth["seen"] == 1) & counts[:, None])
        xy, width = torch.from_numpy(truth["xy"]).nan_to_num(), torch.from_numpy(truth["width"])
        optimiser = torch.optim.Adam(self.parameters(), 0.05)
        for _ in range(80):
            squared = (self(*answers)[0][..., :2] - xy).square().sum(dim=-1)
            misses = (squared / (0.1 * width[:, None]).square()).log1p()
            per_joint = (misses * scored).sum(dim=0) / scored.sum(dim=0).clamp(min=1)
            optimiser.zero_grad()
            (per_joint.sum() + _EVENNESS * self.log_weights.square().sum()).backward()
            optimiser.step()
