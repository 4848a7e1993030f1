"""A recipe: one TOML file that says what to train, on what, and for how long."""

import tomllib
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from kinesic.body.crop import BodyCrop
from kinesic.core.errors import KinesicError

_TAUGHT_TASKS = ("body-pose", "hands", "face")


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class TrainingSet(Table):
    """One training set."""

    path: str | None = None
    """Relative to the data folder."""
    drawn_figures: int = Field(default=0, ge=0)
    """How many pictures of our own figure to draw, in place of a path."""
    scenes: int = Field(default=0, ge=0)
    """How many depth scenes to render, of the head model at `path` or else of our simple one."""
    nobody: bool = False
    """`path` is a folder of pictures without people."""
    share: float = Field(default=1.0, gt=0)
    """Its part of each batch, against the other sets' shares."""
    hold_out: float = Field(default=0.0, ge=0, lt=1)
    """The part of its groups that is kept out of training, for the checks."""
    bystanders: bool | list[str] = True
    """Whether its pictures may show people who have no label, or the groups where they do."""
    new_background: float = Field(default=0.0, ge=0, le=1)
    """How often a masked person is put before another picture."""
    new_clothes: float = Field(default=0.0, ge=0, le=1)
    """How often a masked person gets other clothes, sleeves or skin."""
    unlabelled_is_hidden: bool = False
    """Its labellers marked every joint that they could see, as COCO's did."""
    model_labelled: bool = False
    """Such a set is not used to calibrate confidence."""
    extended: bool = False
    """For BBC Pose: train on its extension too."""
    credit: str = ""
    terms: str = ""

    def has_bystanders(self, group: str) -> bool:
        return self.bystanders if isinstance(self.bystanders, bool) else group in self.bystanders


class NetworkShape(Table):
    channels: tuple[int, int, int, int] = (32, 64, 96, 160)
    blocks: tuple[int, int, int] = (1, 2, 2)
    head: int = Field(default=48, gt=0)
    pretrained: str | None = None
    """A ResNet-18 whose layers take the place of the stem and the first two stages."""
    transformer: bool = False
    """`pretrained` is DINOv2-small instead, and takes the place of all stages."""
    mobilenet: bool = False
    """`pretrained` is MobileNetV4-Conv-Small instead, and takes the place of all stages."""
    judge: bool = False
    """A pose network learns its confidence, in place of taking it from the heat map."""


class Regression(Table):
    """One of the papers' networks."""

    layers: Literal["cnn-s", "cnn-m", "alexnet", "resnet-18", "forest", "none"]
    sandwiches: int | None = Field(default=None, ge=2, le=4)
    """AlexNet cut short: only this many convolutions, each with its pooling."""
    width: float = Field(default=1.0, gt=0, le=2)
    hidden: int = Field(default=4096, gt=0, le=8192)
    dropout: float = Field(default=0.5, ge=0, lt=1)
    pretrained: str | None = None
    frozen: bool = False
    """Train only the last layer."""
    resize: int | None = Field(default=None, ge=32, le=1024)
    """The side to which the trunk scales its input."""
    augment: bool = True
    warp: float = Field(default=0.0, ge=0, le=0.2)
    ten_crop: bool = False
    angles: bool = False
    bins: int = Field(default=0, ge=0, le=4096)
    binning: Literal["grid", "k-means"] = "grid"
    colour: bool = False


class Video(Table):
    """The fields of `VideoInput`."""

    frames: int = Field(default=1, ge=1, le=9)
    apart: int = Field(default=1, ge=1, le=25)
    differences: bool = False
    mean: Literal["none", "video", "running"] = "none"
    foreground: bool = False


class Schedule(Table):
    steps: int = Field(gt=0)
    batch: int = Field(default=32, gt=1)
    reuse: int = Field(default=1, ge=1, le=16)
    """How many batches each example is in, with its teacher's answer."""
    optimiser: Literal["muon", "sgd", "solve"] = "muon"
    rate: float = Field(default=3e-3, gt=0)
    weight_decay: float = Field(default=0.05, ge=0)
    decay_share: float = Field(default=0.7, gt=0, le=1)
    """The last part of training, over which the rate falls to zero."""
    drops: tuple[float, ...] = ()
    """In place of that: the parts of training after each of which the rate falls to a tenth."""
    early_stopping: bool = False
    """End with the weights of the checkpoint that did best on the held-out examples."""
    keep_statistics: bool = False
    """Leave batch normalisation as it is, when going on from trained weights with little data."""
    checkpoint_every: int = Field(default=1000, gt=0)


class Mining(Table):
    """Exported models whose mistakes on the training pictures are shown more often."""

    finder: str | None = None
    pose: str | None = None


class Recipe(Table):
    version: int = Field(default=1, ge=1, le=1)
    name: str
    task: str
    seed: int = Field(default=0, ge=0)
    terms: str = ""
    pixels: int = Field(default=160, ge=32, le=1024)
    span: float = Field(default=BodyCrop.span, ge=1, le=8)
    drop: float = Field(default=BodyCrop.drop, ge=-1, le=2)
    """Where a pose network looks: see `BodyCrop`. A part's `span` is in sizes of the part."""
    teacher: str | None = None
    """A pose network's run or .safetensors file."""
    start_from: str | None = None
    """A run, a .safetensors file or an exported model, whose fitting layers are taken."""
    mining: Mining = Mining()
    network: NetworkShape = NetworkShape()
    regression: Regression | None = None
    video: Video = Video()
    schedule: Schedule
    data: list[TrainingSet] = Field(min_length=1)

    @model_validator(mode="after")
    def _suits_its_network(self) -> "Recipe":
        if self.regression is None and (self.pixels % 32 or self.schedule.optimiser == "solve"):
            raise ValueError("without [regression], pixels must divide by 32 and none can `solve`")
        if self.schedule.batch % self.schedule.reuse:
            raise ValueError("the batch must divide by reuse")
        if self.regression and self.regression.bins and self.regression.angles:
            raise ValueError("bins hold only places, and no angles")
        is_forest = self.regression and self.regression.layers == "forest"
        if is_forest and self.schedule.optimiser != "solve":
            raise ValueError('a forest needs optimiser = "solve"')
        if self.network.judge and self.task != "body-pose":
            raise ValueError("only body-pose takes a judge")
        if self.mining.pose and self.task not in ("body-pose", "hands"):
            raise ValueError("only body-pose and hands take mining.pose")
        if (self.teacher or self.network.transformer) and self.task not in _TAUGHT_TASKS:
            raise ValueError(f"only {', '.join(_TAUGHT_TASKS)} take a teacher or transformer")
        if self.mining.finder and self.task not in ("body-pose", "body-verifier"):
            raise ValueError("only body-pose and body-verifier take mining.finder")
        plain = self.teacher or self.network.transformer or self.schedule.reuse > 1
        if plain and self.video != Video():
            raise ValueError(
                "a teacher, a transformer or reuse needs one plain frame: omit [video]"
            )
        return self

    @property
    def body_crop(self) -> BodyCrop:
        return BodyCrop(self.pixels, self.span, self.drop)

    @classmethod
    def read(cls, path: Path) -> "Recipe":
        return cls.parse(_with_bases(path), path)

    def for_fine_tuning(self, **changes: Any) -> "Recipe":
        """The same network, without the runs and models that its own training drew on."""
        alone = {"teacher": None, "start_from": None, "mining": Mining()}
        return self.model_copy(update=alone | changes)

    @classmethod
    def parse(cls, fields: dict[str, Any], origin: Path) -> "Recipe":
        return parse_table(cls, fields, origin)


TableT = TypeVar("TableT", bound=Table)


def parse_table(kind: type[TableT], fields: dict[str, Any], origin: Path) -> TableT:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc'])) or 'recipe'}: {e['msg']}" for e in error.errors())
        raise KinesicError(f"{origin}: {'; '.join(faults)}") from error


def _with_bases(path: Path, heirs: tuple[Path, ...] = ()) -> dict[str, Any]:
    """A key or table of a recipe's own replaces its base's whole."""
    if path.resolve() in heirs:
        raise KinesicError(f"{path} is its own base")
    fields = read_toml(path)
    if "base" not in fields:
        return fields
    return _with_bases(path.parent / str(fields.pop("base")), (*heirs, path.resolve())) | fields


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise KinesicError(f"{path} is not TOML in UTF-8: {error}") from error
