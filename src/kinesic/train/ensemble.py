"""Several pose models as one, with a weight for each model and joint (Pfister et al. 2014).

The paper takes the weighted mean. So do we, among the answers that agree: halfway between a wrist
and something that was taken for it lies nothing.
"""

import io
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx.helper import make_node, make_tensor_value_info
from onnx.numpy_helper import from_array
from torch import Tensor, nn

from kinesic.core.errors import KinesicError
from kinesic.core.skeleton import JOINTS, OTHER_SIDE
from kinesic.io.atomic import atomic_output, check_output
from kinesic.models.card import ModelCard
from kinesic.models.model import INPUT_NAME, Model, model_file
from kinesic.train.body_pose import BodyPoseTask, PoseNetwork
from kinesic.train.calibration import labelled_by_people
from kinesic.train.export import OPSET, answers_of, with_card
from kinesic.train.recipe import Recipe, Schedule, Source, Video

_OUTPUTS = PoseNetwork.outputs
_AGREEMENT = 0.2
"""Shoulder widths between two answers at which they begin to count as different places."""
_EVENNESS = 0.003


class _Combination(nn.Module):
    """Takes each member's outputs in turn. With `flip`, each batch ends with its mirror image."""

    def __init__(self, members: int, pixels: int, flip: bool) -> None:
        super().__init__()
        self.pixels, self.flip = pixels, flip
        self.log_weights = nn.Parameter(torch.zeros(members, 1, len(JOINTS)))

    def forward(self, *outputs: Tensor) -> tuple[Tensor, ...]:
        count = len(_OUTPUTS)
        joints, visible, person, mask = (torch.stack(outputs[at::count]) for at in range(count))
        weights = self.log_weights.softmax(dim=0)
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


def ensemble(
    names: Sequence[str | Path],
    people: Path,
    data: Path,
    output: Path,
    *,
    flip: bool = True,
    examples: int = 2000,
    overwrite: bool = False,
) -> ModelCard:
    """`people` is a labelled set that no member learnt from, or a recipe that holds some out."""
    files = [model_file("body-pose", name) for name in names]
    check_output(output, overwrite, files)
    members = [Model.open("body-pose", file) for file in files]
    cards = [member.card for member in members]
    preprocessing = _common_input(cards)
    task = BodyPoseTask(_recipe_for(people, preprocessing), data)
    truth = task.batch([], examples, held_out=True)
    outputs = []
    for member in members:
        pixels = truth["pixels"][..., : _channels(member.card)]
        pixels = np.concatenate([pixels, pixels[:, :, ::-1]]) if flip else pixels
        outputs += [torch.from_numpy(values) for values in answers_of(member, pixels)]
    outputs[3::4] = [masks[:, :1, :1] for masks in outputs[3::4]]
    combination = _Combination(len(members), preprocessing["pixels"], flip)
    _fit(combination, outputs, truth, labelled_by_people(task.recipe, truth))

    graph = _joined(files, cards, combination, [values[:4] for values in outputs])
    card = ModelCard(
        name=output.stem,
        task="body-pose",
        preprocessing=preprocessing,
        skeleton=list(JOINTS),
        training_data=list({str(s): s for card in cards for s in card.training_data}.values()),
        terms=" ".join(dict.fromkeys(card.terms for card in cards)),
    )
    predicted = answers_of(Model(with_card(graph, card)), truth["pixels"])
    figures = task.figures(predicted, truth)
    for at, weights in enumerate(combination.log_weights.softmax(dim=0)[:, 0].tolist()):
        alone = [values[:examples].numpy() for values in outputs[4 * at : 4 * at + 4]]
        own = task.figures(alone, truth)
        own |= {f"weight on {name}": 100 * w for name, w in zip(JOINTS, weights, strict=True)}
        figures |= {f"{at + 1}. {cards[at].name}: {name}": value for name, value in own.items()}
    card = replace(
        card,
        figures={name: round(value, 1) for name, value in figures.items()},
        calibration=task.calibration(predicted, truth),
    )
    with atomic_output(output, overwrite) as partial:
        partial.write_bytes(with_card(graph, card))
    return card


def _channels(card: ModelCard) -> int:
    return 3 * card.preprocessing["video"]["frames"]


def _common_input(cards: list[ModelCard]) -> dict:
    """A model of one frame can share the input of one that reads several."""
    widest = max(cards, key=_channels).preprocessing
    for card in cards:
        own = card.preprocessing
        if own["video"]["frames"] == 1:
            several = {key: widest["video"][key] for key in ("frames", "apart", "differences")}
            own = own | {"video": own["video"] | several}
        if own != widest:
            raise KinesicError(f"{card.name} reads another kind of input than the other models")
    return widest


def _recipe_for(people: Path, preprocessing: dict) -> Recipe:
    if people.suffix.lower() == ".toml":
        recipe = Recipe.read(people)
        if not any(source.hold_out for source in recipe.data):
            raise KinesicError(f"{people} holds nobody out of training")
    else:
        sources = [Source(path=str(people.absolute()))]
        recipe = Recipe(name="", task="body-pose", schedule=Schedule(steps=1), data=sources)
    own = {"pixels": preprocessing["pixels"], "video": Video(**preprocessing["video"])}
    return recipe.model_copy(update=own)


def _fit(combination: _Combination, outputs: list[Tensor], truth: dict, counts: np.ndarray) -> None:
    scored = torch.from_numpy((truth["seen"] == 1) & counts[:, None])
    xy, width = torch.from_numpy(truth["xy"]).nan_to_num(), torch.from_numpy(truth["width"])
    optimiser = torch.optim.Adam(combination.parameters(), 0.05)
    for _ in range(80):
        squared = (combination(*outputs)[0][..., :2] - xy).square().sum(dim=-1)
        misses = (squared / (0.1 * width[:, None]).square()).log1p()
        per_joint = (misses * scored).sum(dim=0) / scored.sum(dim=0).clamp(min=1)
        optimiser.zero_grad()
        (per_joint.sum() + _EVENNESS * combination.log_weights.square().sum()).backward()
        optimiser.step()


def _joined(
    files: list[Path], cards: list[ModelCard], combination: _Combination, sample: list[Tensor]
) -> onnx.ModelProto:
    names = [f"{at}/{name}" for at in range(len(files)) for name in _OUTPUTS]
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
            output_names=list(_OUTPUTS),
            dynamic_axes=axes,
        )
        model = onnx.load_from_string(exported.getvalue())
    graph, views = model.graph, INPUT_NAME

    def sliced(source: str, target: str, *start_end_axis_step: int) -> onnx.NodeProto:
        bounds = [f"{target}/{at}" for at in range(4)]
        graph.initializer.extend(map(from_array, np.array([start_end_axis_step]).T, bounds))
        return make_node("Slice", [source, *bounds], [target])

    nodes = []
    if combination.flip:
        views = "views"
        nodes.append(sliced(INPUT_NAME, "mirrored", -1, -combination.pixels - 1, 2, -1))
        nodes.append(make_node("Concat", [INPUT_NAME, "mirrored"], [views], axis=0))
    for at, (file, card) in enumerate(zip(files, cards, strict=True)):
        member = onnx.compose.add_prefix_graph(onnx.load(file).graph, f"{at}/")
        nodes += [sliced(views, f"{at}/{INPUT_NAME}", 0, _channels(card), 3, 1), *member.node]
        graph.initializer.extend(member.initializer)
    shape: list[str | int] = [
        "batch",
        combination.pixels,
        combination.pixels,
        max(map(_channels, cards)),
    ]
    whole = onnx.helper.make_graph(
        [*nodes, *graph.node],
        "ensemble",
        [make_tensor_value_info(INPUT_NAME, onnx.TensorProto.UINT8, shape)],
        [make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in _OUTPUTS],
        graph.initializer,
    )
    graph.CopyFrom(whole)
    return model
