"""A recipe: one TOML file that says what to train, on what, and for how long."""

import tomllib
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from kinesic.core.errors import KinesicError


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Source(_Table):
    """One training set."""

    path: str | None = None
    """Relative to the data folder."""
    drawn_figures: int = Field(default=0, ge=0)
    """How many pictures of our own figure to draw, in place of a path."""
    scenes: int = Field(default=0, ge=0)
    """How many depth scenes to render, of the head model at `path` or else of our simple one."""
    share: float = Field(default=1.0, gt=0)
    """Its part of each batch, against the other sets' shares."""
    hold_out: float = Field(default=0.0, ge=0, lt=1)
    """The part of its groups that is kept out of training, for the checks."""
    bystanders: bool | list[str] = True
    """Whether its pictures may show people who have no label, or the groups where they do."""
    new_background: float = Field(default=0.0, ge=0, le=1)
    """How often a masked person is put before another picture."""
    model_labelled: bool = False
    """Such a set is not used to calibrate confidence."""
    credit: str = ""
    terms: str = ""

    def has_bystanders(self, group: str) -> bool:
        return self.bystanders if isinstance(self.bystanders, bool) else group in self.bystanders


class Network(_Table):
    channels: tuple[int, int, int, int] = (32, 64, 96, 160)
    blocks: tuple[int, int, int] = (1, 2, 2)
    head: int = Field(default=48, gt=0)
    pretrained: str | None = None
    """A ResNet-18 whose layers take the place of the stem and the first two stages."""


class Video(_Table):
    """The fields of `VideoInput`."""

    frames: int = Field(default=1, ge=1, le=9)
    apart: int = Field(default=1, ge=1, le=25)
    differences: bool = False
    mean: Literal["none", "video", "running"] = "none"
    foreground: bool = False


class Schedule(_Table):
    steps: int = Field(gt=0)
    batch: int = Field(default=32, gt=1)
    rate: float = Field(default=3e-3, gt=0)
    weight_decay: float = Field(default=0.05, ge=0)
    decay_share: float = Field(default=0.7, gt=0, le=1)
    """The last part of training, over which the rate falls to zero."""
    keep_statistics: bool = False
    """Leave batch normalisation as it is, when going on from trained weights with little data."""
    checkpoint_every: int = Field(default=1000, gt=0)


class Recipe(_Table):
    version: int = Field(default=1, ge=1, le=1)
    name: str
    task: str
    seed: int = Field(default=0, ge=0)
    terms: str = ""
    pixels: int = Field(default=160, ge=32, multiple_of=32)
    network: Network = Network()
    video: Video = Video()
    schedule: Schedule
    data: list[Source] = Field(min_length=1)

    @classmethod
    def read(cls, path: Path) -> "Recipe":
        try:
            return cls.parse(tomllib.loads(path.read_text(encoding="utf-8-sig")), path)
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise KinesicError(f"{path} is not TOML in UTF-8: {error}") from error

    @classmethod
    def parse(cls, fields: dict[str, Any], origin: Path) -> "Recipe":
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise KinesicError(f"{origin}: {'; '.join(faults)}") from error
