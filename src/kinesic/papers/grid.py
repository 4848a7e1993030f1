"""A paper's rows, each with its recipe at the chosen scale."""

import functools
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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
    name: str
    title: str
    recipe: Recipe
    paper: Sequence[float] = ()
    remark: str = ""
    """The paper's own figures, or its finding in words."""
    weights_of: str | None = None
    """A row whose trained weights it uses in another way."""
    combines: Sequence[str] = ()
    is_main: bool = False
    is_finder: bool = False
    is_shipped: bool = False

    @property
    def needs(self) -> list[str]:
        return [self.weights_of] if self.weights_of else list(self.combines)


def read_grid(
    paper: str, scale: str, steps: int | None = None, weights: Path | None = None
) -> list[Row]:
    """`weights` are the paper's own network's, which then takes the stand-in trunk's place."""
    grid = tomllib.loads(files(__package__).joinpath(f"{paper}.toml").read_text("utf-8"))
    rows, written = [], {row["name"]: row for row in grid["row"]}
    for fields in (row for listed in grid["row"] for row in _varied(listed, scale)):
        chain = [written[fields.pop("like")], fields] if "like" in fields else [fields]
        layers = [grid["recipe"], *(row.get("recipe", {}) for row in chain)]
        if scale == "small":
            layers += [grid["small"], *(row.get("small", {}) for row in chain)]
        recipe = _merged(*layers, {"name": f"{paper}-{fields['name']}"})
        if steps and recipe["regression"]["layers"] != "forest":
            recipe = _merged(recipe, {"schedule": {"steps": steps}})
        if weights and "pretrained" in recipe["regression"]:
            own = {"pretrained": str(weights.absolute())}
            recipe = _merged(recipe, {"regression": grid["recipe"]["regression"] | own})
        fields = {key: value for key, value in fields.items() if key not in ("recipe", "small")}
        rows.append(Row(**fields, recipe=Recipe.parse(recipe, Path(f"{paper}.toml"))))
    return rows


def chosen_rows(rows: list[Row], names: Sequence[str]) -> list[Row]:
    """Those named, with the rows that they need; all if none is named."""
    if unknown := set(names) - {row.name for row in rows}:
        raise KinesicError(f"there is no row {min(unknown)!r}: --list shows them")
    wanted = {name for row in rows if row.name in names for name in (row.name, *row.needs)}
    return [row for row in rows if row.name in wanted or not names]


def weights_in(row: Row, grid: list[Row]) -> int:
    recipes = [other.recipe for other in grid if other.name in row.combines] or [row.recipe]
    if row.is_shipped:
        pose = row.recipe.task.replace("regression", "pose")
        recipes = [Checkpoint.read(WEIGHTS / f"{pose}.safetensors").recipe]
    return sum(map(count_weights, recipes))


def _varied(row: Table, scale: str) -> Iterator[Table]:
    row = dict(row)
    if (vary := row.pop("vary", None)) is None:
        yield row
        return
    for value in vary.get(scale, vary["values"]):
        change = functools.reduce(
            lambda inner, key: {key: inner}, vary["key"].split(".")[::-1], value
        )
        names = {key: row[key].format(value) for key in ("name", "title")}
        yield _merged(row, names, {"recipe": change})


def _merged(*tables: Table) -> Table:
    merged: Table = {}
    for key, value in (item for table in tables for item in table.items()):
        merged[key] = _merged(merged.get(key, {}), value) if isinstance(value, dict) else value
    return merged
