"""A paper's rows, each with its recipe at the chosen scale.

A paper's TOML file has one `[recipe]`, in which each row overrides single keys with its own
`recipe`. At the small scale, `[small]` and then the row's own `small` override more. A row with
`vary` stands for several, one for each value of a key.
"""

import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

from kinesic.core.errors import KinesicError
from kinesic.models.model import WEIGHTS
from kinesic.training.engine.checkpoint import Checkpoint
from kinesic.training.engine.recipe import Recipe
from kinesic.training.tasks.registry import count_weights

Table = dict[str, Any]


@dataclass(frozen=True)
class Row:
    """One experiment: a line of the report's table."""

    name: str
    title: str
    recipe: Recipe
    paper: dict[str, float] = field(default_factory=dict)
    """The paper's own figures, by column."""
    remark: str = ""
    """The paper's finding, in words."""
    takes_weights: bool = False
    """The paper started it from ImageNet, so it starts from `--weights` if they are given."""
    weights_of: str | None = None
    """It is not trained, but tests that row's weights in another way."""
    combines: Sequence[str] = ()
    """It is the ensemble of these rows."""
    is_main: bool = False
    is_finder: bool = False
    """Its model is tested as the finder for kinesic's own pose network."""
    is_shipped: bool = False
    """It tests kinesic's default models."""

    @property
    def needs(self) -> list[str]:
        """The rows that must be trained before this one."""
        return [self.weights_of] if self.weights_of else list(self.combines)


def read_grid(
    paper: str, scale: str, steps: int | None = None, weights: Path | None = None
) -> list[Row]:
    """Every row of a paper.

    Args:
        paper: "gesture" or "head".
        scale: "small" or "full".
        steps: Replaces the training steps of every network.
        weights: ImageNet weights of the paper's own network, which then replaces the ResNet.
    """
    grid = tomllib.loads(files(__package__).joinpath(f"{paper}.toml").read_text("utf-8"))
    rows = []
    for fields in (row for listed in grid["row"] for row in _expand(listed, scale)):
        own, own_small = fields.pop("recipe", {}), fields.pop("small", {})
        recipe = _override(grid["recipe"], own, {"name": f"{paper}-{fields['name']}"})
        if scale == "small":
            recipe = _override(recipe, grid["small"], own_small)
        if steps and recipe["regression"]["layers"] != "forest":
            recipe = _override(recipe, {"schedule": {"steps": steps}})
        if weights and fields.get("takes_weights"):
            layers = grid["recipe"]["regression"]["layers"]
            recipe["regression"] |= {"layers": layers, "pretrained": str(weights.absolute())}
        rows.append(Row(**fields, recipe=Recipe.parse(recipe, Path(f"{paper}.toml"))))
    return rows


def chosen_rows(rows: list[Row], names: Sequence[str]) -> list[Row]:
    """The named rows and those that they need, or all rows if none is named."""
    if unknown := set(names) - {row.name for row in rows}:
        raise KinesicError(f"there is no row {min(unknown)!r}: --list shows them")
    wanted = {name for row in rows if row.name in names for name in (row.name, *row.needs)}
    return [row for row in rows if row.name in wanted or not names]


def weight_count(row: Row, grid: list[Row]) -> int:
    """How many weights a row's model has."""
    recipes = [other.recipe for other in grid if other.name in row.combines] or [row.recipe]
    if row.is_shipped:
        pose = row.recipe.task.replace("regression", "pose")
        recipes = [Checkpoint.read(WEIGHTS / f"{pose}.safetensors").recipe]
    return sum(map(count_weights, recipes))


def _expand(row: Table, scale: str) -> Iterator[Table]:
    """The row itself, or one row for each value in its `vary`."""
    row = dict(row)
    if (vary := row.pop("vary", None)) is None:
        yield row
        return
    for value in vary.get(scale, vary["values"]):
        change = tomllib.loads(f"{vary['key']} = {value}")
        names = {key: row[key].format(value) for key in ("name", "title")}
        yield _override(row, names, {"recipe": change})


def _override(*tables: Table) -> Table:
    """Later tables override earlier ones key by key, in nested tables too."""
    merged: Table = {}
    for key, value in (item for table in tables for item in table.items()):
        merged[key] = _override(merged.get(key, {}), value) if isinstance(value, dict) else value
    return merged
