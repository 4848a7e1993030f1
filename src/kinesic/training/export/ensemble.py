"""Several pose models as one, with a weight for each model and joint (Pfister et al. 2014)."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from kinesic.core.errors import KinesicError
from kinesic.io.atomic import atomic_output, check_output
from kinesic.models.card import ModelCard
from kinesic.models.model import BODY_REGRESSION, Model, model_file
from kinesic.training.engine.recipe import Recipe, Schedule, TrainingSet, Video
from kinesic.training.export.combinations import AgreeingMean, WeightedMean
from kinesic.training.export.joined_graph import channels_of, common_input, joined
from kinesic.training.export.onnx_file import answers_of, with_card
from kinesic.training.tasks.registry import task_for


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
    preprocessing, regresses = common_input(cards), cards[0].task == BODY_REGRESSION
    task = task_for(_recipe_for(people, cards[0].task, preprocessing), data)
    truth = task.batch([], examples, held_out=True)
    flip, answers = flip and not regresses, []
    for member in members:
        pixels = truth["pixels"][..., : channels_of(member.card)]
        pixels = np.concatenate([pixels, pixels[:, :, ::-1]]) if flip else pixels
        answers += [torch.from_numpy(values) for values in answers_of(member, pixels)]
    count, side = len(members), preprocessing["pixels"]
    combination = WeightedMean(count) if regresses else AgreeingMean(count, side, flip)
    combination.fit(answers, truth, task.recipe)

    outputs = combination.outputs
    graph = joined(files, cards, combination, outputs, [values[:4] for values in answers], flip)
    card = ModelCard(
        name=output.stem,
        task=cards[0].task,
        preprocessing=preprocessing,
        skeleton=cards[0].skeleton,
        training_data=list({str(s): s for card in cards for s in card.training_data}.values()),
        terms=" ".join(dict.fromkeys(card.terms for card in cards)),
    )
    predicted = answers_of(Model(with_card(graph, card)), truth["pixels"])
    figures = task.figures(predicted, truth)
    for at, shares in enumerate(combination.shares.tolist()):
        alone = answers[at * len(outputs) : (at + 1) * len(outputs)]
        own = task.figures([values[:examples].numpy() for values in alone], truth)
        own |= {f"weight on {n}": 100 * w for n, w in zip(card.skeleton, shares, strict=True)}
        figures |= {f"{at + 1}. {cards[at].name}: {name}": value for name, value in own.items()}
    card = replace(
        card,
        figures={name: round(value, 1) for name, value in figures.items()},
        calibration=task.calibration(predicted, truth),
    )
    with atomic_output(output, overwrite) as partial:
        partial.write_bytes(with_card(graph, card))
    return card


def _recipe_for(people: Path, task: str, preprocessing: dict) -> Recipe:
    if people.suffix.lower() == ".toml":
        recipe = Recipe.read(people)
    else:
        sources = [TrainingSet(path=str(people.absolute()))]
        recipe = Recipe(name="", task="body-pose", schedule=Schedule(steps=1), data=sources)
    if recipe.task != task:
        raise KinesicError(f"for these models, --people must be a {task} recipe")
    holds_out = task == BODY_REGRESSION or any(source.hold_out for source in recipe.data)
    if people.suffix.lower() == ".toml" and not holds_out:
        raise KinesicError(f"{people} holds nobody out of training")
    crop = ("pixels",) if task == BODY_REGRESSION else ("pixels", "span", "drop")
    own = {key: preprocessing[key] for key in crop} | {"video": Video(**preprocessing["video"])}
    return recipe.model_copy(update=own)
