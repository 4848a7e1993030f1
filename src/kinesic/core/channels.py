"""The four kinds of quantity that tracks hold, and the channels of the body and the head."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from kinesic.core.blocks import by_blocks
from kinesic.core.rotation import from_angle_rows, to_angles
from kinesic.core.skeleton import UPPER_BODY, Layout, Skeleton


class ColumnGroup(NamedTuple):
    """The names of a table's columns that are seen or unseen together."""

    values: tuple[str, ...]
    confidence: str
    filled: str


@dataclass(frozen=True)
class Channel:
    """A named quantity, which each person has in each frame. Its class is its kind."""

    name: str
    decimals: ClassVar[int] = 2
    unit: ClassVar[str] = ""

    @property
    def value_shape(self) -> tuple[int, ...]:
        return (len(self.column_groups()[0].values),)

    @property
    def confidence_shape(self) -> tuple[int, ...]:
        return ()

    def column_groups(self) -> list[ColumnGroup]:
        raise NotImplementedError

    def to_cells(self, values: np.ndarray) -> np.ndarray:
        """From (rows, *value_shape) to (rows, column groups, columns in a group)."""
        return values if self.confidence_shape else values[:, None]

    def from_cells(self, cells: np.ndarray) -> np.ndarray:
        return cells.reshape(len(cells), *self.value_shape)


@dataclass(frozen=True)
class Points(Channel):
    """A skeleton in the picture, in pixels, with a confidence for each point."""

    skeleton: Skeleton
    axes: str = "xy"
    """Or "xyz", with a relative depth."""
    anchor: str | None = None
    """The joint that these points hang on. They follow when it is exchanged with its mirror."""
    prefix: str = ""
    """If there is one, all points share the columns `<prefix>conf` and `<prefix>filled`."""

    @property
    def value_shape(self) -> tuple[int, ...]:
        return len(self.skeleton.names), len(self.axes)

    @property
    def confidence_shape(self) -> tuple[int, ...]:
        return (len(self.skeleton.names),)

    def column_groups(self) -> list[ColumnGroup]:
        return [
            _column_group(self.prefix or f"{name}_", [f"{name}_{axis}" for axis in self.axes])
            for name in self.skeleton.names
        ]


@dataclass(frozen=True)
class Rotation(Channel):
    """A 3x3 matrix, which tables show as yaw, pitch and roll.

    A `Position` that is named `<name>_position` says where the rotated object is.
    """

    prefix: str = ""
    """Of its columns."""
    shares: str = ""
    """The prefix of another channel, whose `conf` and `filled` columns it uses."""
    unit = "\N{DEGREE SIGN}"

    @property
    def value_shape(self) -> tuple[int, ...]:
        return 3, 3

    def column_groups(self) -> list[ColumnGroup]:
        angles = [self.prefix + angle for angle in ("yaw", "pitch", "roll")]
        return [_column_group(self.shares or self.prefix, angles)]

    def to_cells(self, values: np.ndarray) -> np.ndarray:
        return by_blocks(to_angles, values)[:, None]

    def from_cells(self, cells: np.ndarray) -> np.ndarray:
        return from_angle_rows(cells[:, 0]).astype(np.float32)


@dataclass(frozen=True)
class Position(Channel):
    """x, y and z in millimetres."""

    prefix: str = ""
    """Of its columns. A position and a rotation with one prefix share their confidence."""
    unit = " mm"

    def column_groups(self) -> list[ColumnGroup]:
        return [_column_group(self.prefix, [self.prefix + axis for axis in "xyz"])]


@dataclass(frozen=True)
class Signals(Channel):
    """Numbers from 0 to 1, with one confidence for all."""

    labels: tuple[str, ...]
    prefix: str = ""
    """Of its `conf` and `filled` columns, in place of its name."""
    decimals = 3

    def column_groups(self) -> list[ColumnGroup]:
        return [_column_group(self.prefix or f"{self.name}_", self.labels)]


def _column_group(prefix: str, values: Iterable[str]) -> ColumnGroup:
    confidence = f"{prefix}conf" if prefix else "confidence"
    return ColumnGroup(tuple(values), confidence, f"{prefix}filled")


BODY = Points("body", UPPER_BODY)
HEAD = Rotation("head")
HEAD_POSITION = Position("head_position")
HEAD_CHANNELS = (HEAD_POSITION, HEAD)
NOSE_TIP = np.array([0.0, 0.0, -61.0])
"""In the head's own frame, in millimetres."""

_KINDS = {kind.__name__.lower(): kind for kind in (Points, Rotation, Position, Signals)}


def schema_of(channel: Channel) -> dict[str, Any]:
    """All that defines a channel, as JSON values."""
    # Releases that do not know `shares` can read the files that do not need it.
    fields = {name: value for name, value in asdict(channel).items() if value or name != "shares"}
    return {"kind": type(channel).__name__.lower(), **fields}


def channel_from(schema: dict[str, Any]) -> Channel:
    """Raises KeyError, TypeError or ValueError for a bad schema."""
    fields = _with_tuples(schema)
    if stored := fields.get("skeleton"):
        layouts = tuple(Layout(**layout) for layout in stored["layouts"])
        fields["skeleton"] = skeleton = Skeleton(**stored | {"layouts": layouts})
        points = {*np.ravel(skeleton.edges + skeleton.mirror_pairs).tolist(), *skeleton.fine}
        if not points <= set(range(len(skeleton.names))) or fields["axes"] not in ("xy", "xyz"):
            raise ValueError("the skeleton does not fit together")
    channel = _KINDS[fields.pop("kind")](**fields)
    # These names become the headings of tables, where other text could pass for a formula.
    if not all(
        name.isidentifier()
        for group in channel.column_groups()
        for name in (*group.values, group.confidence)
    ):
        raise ValueError("a column's name is not a plain word")
    return channel


def _with_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_tuples(item) for key, item in value.items()}
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
