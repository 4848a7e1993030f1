"""What a part must provide. docs/architecture.md has the steps for adding one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from kinesic.core.channels import Channel
from kinesic.core.picture import Picture
from kinesic.core.series import Series
from kinesic.models.model import Model, ModelPath
from kinesic.models.runner import Outputs


class Body(NamedTuple):
    """One person in one frame."""

    xy: np.ndarray
    """(joints, 2) in pixels, NaN where a joint is not seen."""
    confidence: np.ndarray
    width: float
    """The frontal shoulder width, in pixels."""


class Crop(NamedTuple):
    pixels: np.ndarray
    """(height, width, channels) of bytes. All crops of a part have one shape."""
    affine: np.ndarray
    """The 3x3 matrix from the crop's pixels to the picture's."""
    label: str = ""
    """For `decode` to tell one person's crops apart."""


class Part(ABC):
    """Its methods are called from many threads, so they must not change it."""

    name: ClassVar[str]
    channels: ClassVar[tuple[Channel, ...]]
    relative_size: ClassVar[float] = 1.0
    """In shoulder widths. The smoothing of its points is scaled by this."""

    def __init__(
        self, open_model: Callable[[str, ModelPath], Model], *, accurate: bool, mirrored: bool
    ) -> None:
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
    def crops(self, image: Picture, body: Body) -> list[Crop]:
        """Where to look. With none, the part is empty for this person and frame."""

    @abstractmethod
    def decode(self, outputs: Outputs, crops: Sequence[Crop]) -> list[Series]:
        """From the outputs for one person's crops, the channels that are seen, in one frame."""

    def estimate(self, people: Sequence[Sequence[Crop]]) -> list[Series]:
        """Run many people's crops as one batch. Gives every channel, with a row for each."""
        series = {channel.name: Series.empty(channel, len(people)) for channel in self.channels}
        pixels, first = [crop.pixels for crops in people for crop in crops], 0
        outputs = self.model(np.stack(pixels)) if pixels else {}
        for row, crops in enumerate(people):
            of_person = {
                name: values[first : first + len(crops)] for name, values in outputs.items()
            }
            for decoded in self.decode(of_person, crops) if crops else ():
                series[decoded.channel.name][row] = decoded
            first += len(crops)
        return list(series.values())
