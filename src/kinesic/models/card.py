"""The card inside every model file: how to feed it, what it learnt from, and how well it does."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.version import check_version

CARD_KEY = "kinesic"
CARD_VERSION = 2


@dataclass(frozen=True)
class ModelCard:
    name: str
    task: str
    """Which inputs and outputs the graph has: see docs/models.md."""
    preprocessing: dict[str, Any]
    skeleton: list[str] = field(default_factory=list)
    training_data: list[dict[str, str]] = field(default_factory=list)
    terms: str = ""
    figures: dict[str, float] = field(default_factory=dict)
    calibration: dict[str, list[float]] = field(default_factory=dict)
    """For each joint, the slope and intercept that take raw log odds to true ones."""
    adapted_from: str = ""
    """The name of the shipped model that `kinesic adapt` began with."""

    def to_json(self) -> str:
        return json.dumps({"version": CARD_VERSION, **asdict(self)}, indent=1)

    @classmethod
    def from_json(cls, text: str) -> "ModelCard":
        try:
            fields = json.loads(text)
            check_version(fields.pop("version"), CARD_VERSION, "its card")
            return cls(**fields)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise KinesicError("it has no valid kinesic model card") from error


def log_odds(chance: np.ndarray) -> np.ndarray:
    chance = np.clip(chance, 1e-6, 1 - 1e-6)
    return np.log(chance / (1 - chance))


def sigmoid(odds: np.ndarray) -> np.ndarray:
    """The chance that has these log odds."""
    return 1 / (1 + np.exp(-odds))
