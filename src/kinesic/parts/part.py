"""What a part must provide. docs/architecture.md has the steps for adding one."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from kinesic.core.channels import Channel
from kinesic.core.picture import Picture
from kinesic.core.series import Series
from kinesic.models.model import Model, ModelPath, OpenModel

Memory = dict[str, Any]
"""What one part keeps about one person from a frame to the next."""


class Body(NamedTuple):
    """One person in one frame."""

    xy: np.ndarray
    """(joints, 2) in pixels, NaN where a joint is not seen."""
    confidence: np.ndarray
    width: float
    """The frontal shoulder width, in pixels."""


class Part(ABC):
    """Its methods are called from many threads, so they must not change it."""

    name: ClassVar[str]
    channels: ClassVar[tuple[Channel, ...]]
    relative_size: ClassVar[float] = 1.0
    """In shoulder widths. The smoothing of its points is scaled by this."""

    def __init__(self, open_model: OpenModel, *, accurate: bool, mirrored: bool) -> None:
        """`open_model(task, path)` gives a model on the device that the user asked for."""
        self.accurate, self.mirrored = accurate, mirrored
        self.model = open_model(self.name, self.model_path())

    def model_path(self) -> ModelPath:
        """None stands for the shipped `<name>.onnx`."""
        return None

    @property
    def models(self) -> dict[str, Model]:
        """Every model that the result depends on, for the resume key."""
        return {f"{self.name} model": self.model}

    @abstractmethod
    def estimate(self, image: Picture, body: Body, memory: Memory) -> list[Series]:
        """The channels that are seen of one person in one frame.

        `memory` is as the call for this person's last frame left it. It is empty for a still, and
        at the start of a chunk or a shot.
        """

    def mend(self, joints: Series, found: Mapping[str, Series]) -> None:  # noqa: B027
        """Correct the body's joints in place, where the part knows better. All share their rows."""
