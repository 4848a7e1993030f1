"""A plan: one TOML file that lists the trainings, exports and ensembles behind some models."""

from collections.abc import Callable
from pathlib import Path

from pydantic import Field, model_validator

from kinesic.training.engine.ranks import Rank
from kinesic.training.engine.recipe import Recipe, Table, parse_table, read_toml
from kinesic.training.export.ensemble import ensemble
from kinesic.training.export.onnx_file import export


class Stage(Table):
    recipe: str
    """Relative to the plan. An ensemble is fitted on the people whom it holds out."""
    ensemble: list[str] = Field(default_factory=list)
    """Models that earlier stages exported, to be joined in place of training."""
    flip: bool = True
    export: str | None = Field(default=None, pattern=r"^[\w.-]+\.onnx$")

    @model_validator(mode="after")
    def _ensemble_has_a_name(self) -> "Stage":
        if self.ensemble and not self.export:
            raise ValueError("an ensemble needs `export`")
        return self


class Plan(Table):
    version: int = Field(default=1, ge=1, le=1)
    examples: int = Field(default=2000, ge=32)
    """Held-out examples on which each export is checked and calibrated."""
    stage: list[Stage] = Field(min_length=1)


def is_plan(path: Path) -> bool:
    return "stage" in read_toml(path)


def run_plan(
    path: Path, data: Path, folder: Path, train: Callable[[Recipe, Path], None], rank: Rank
) -> None:
    """`train` trains a recipe into a run's folder. Whatever `folder` already holds is kept."""
    plan = parse_table(Plan, read_toml(path), path)
    recipes = [Recipe.read(path.parent / stage.recipe) for stage in plan.stage]
    for stage, recipe in zip(plan.stage, recipes, strict=True):
        run = folder / Path(stage.recipe).stem
        if not stage.ensemble:
            train(recipe, run)
        if rank.number == 0 and stage.export and not (model := folder / stage.export).exists():
            if stage.ensemble:
                members = [folder / name for name in stage.ensemble]
                people = path.parent / stage.recipe
                ensemble(members, people, data, model, flip=stage.flip, examples=plan.examples)
            else:
                export(run, data, model, examples=plan.examples)
        rank.wait_for_all()
