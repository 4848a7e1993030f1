"""Which parts a command or a function is asked for, and with which models."""

from collections.abc import Iterable, Mapping
from typing import Any

from kinesic.core.errors import KinesicError
from kinesic.models.model import ACCURATE, ModelPath, OpenModel
from kinesic.parts.part import Part

_MODEL_PARAMETERS = {"hands": "hand_model", "face": "face_model"}
"""By the part's name, which is also that of the parameter that switches it on or off."""


def part_names(arguments: Mapping[str, Any], implied: Iterable[str] = ()) -> list[str]:
    """From a command's or a function's `locals()`. Those `implied` are on unless switched off."""
    names = [*(arguments.get("parts") or ()), *own_models(arguments)]
    for name in _MODEL_PARAMETERS:
        if arguments.get(name) is False and name in names:
            raise KinesicError(f"the part {name} is both asked for and switched off")
        if arguments.get(name):
            names.append(name)
    names += [name for name in implied if arguments.get(name) is not False]
    return list(dict.fromkeys(names))


def own_models(arguments: Mapping[str, Any]) -> dict[str, ModelPath]:
    """From the same `locals()`, by the part's name. Naming a model switches its part on."""
    models = {name: arguments.get(parameter) for name, parameter in _MODEL_PARAMETERS.items()}
    return {name: model for name, model in models.items() if model is not None}


def open_parts(
    parts: Iterable[type[Part]],
    open_model: OpenModel,
    own: Mapping[str, ModelPath],
    *,
    model: ModelPath,
    mirrored: bool,
) -> list[Part]:
    """`model` is the body's. If it is the accurate one, so is each part's that is not in `own`."""
    files = {name: path for name, path in own.items() if path not in (ACCURATE, "default")}
    return [
        part(
            lambda task, shipped: open_model(task, files.get(task, shipped)),
            accurate=own.get(part.name, model) == ACCURATE,
            mirrored=mirrored,
        )
        for part in parts
    ]
