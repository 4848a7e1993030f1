"""Training, exporting and testing a paper's rows, resuming from whatever is already done."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import tomli_w

from kinesic.core.errors import KinesicError
from kinesic.io.archive import read_archive, write_archive
from kinesic.io.atomic import atomic_output
from kinesic.io.sources import existing_paths
from kinesic.papers.gesture import GestureStudy
from kinesic.papers.grid import Row, chosen_rows, read_grid
from kinesic.papers.head import HeadStudy
from kinesic.papers.page import report_page
from kinesic.papers.study import Result, Results, Settings, Study
from kinesic.tracking.options import Progress
from kinesic.training.engine.checkpoint import CHECKPOINT_NAME, Checkpoint
from kinesic.training.engine.loop import train
from kinesic.training.export.ensemble import ensemble
from kinesic.training.export.onnx_file import export

STUDIES: dict[str, type[Study]] = {"gesture": GestureStudy, "head": HeadStudy}
FOLDER_VERSION = 1
_CHECK_EXAMPLES = 600


class Reproduction:
    """A run's folder, with `settings.json`, `data`, `report.html`, and a folder for each row."""

    def __init__(self, settings: Settings, folder: Path, names: Sequence[str] = ()) -> None:
        self.folder, self.report = folder, folder / "report.html"
        self.grid = read_grid(settings.paper, settings.scale, settings.steps, settings.weights)
        self.rows = chosen_rows(self.grid, names)
        existing_paths([p for p in (settings.data, settings.weights, settings.head_model) if p])
        if not settings.data.is_dir():
            raise KinesicError(f"--data takes a folder, and {settings.data} is a file")
        self.study = STUDIES[settings.paper](settings, folder / "data")
        self._claim(json.dumps({"version": FOLDER_VERSION, **settings.as_json()}, indent=1))

    def _claim(self, settings: str) -> None:
        """Use the folder only if it is empty, or was started with the same settings."""
        stored = self.folder / "settings.json"
        self.folder.mkdir(parents=True, exist_ok=True)
        if not any(self.folder.iterdir()):
            stored.write_text(settings)
        elif not stored.is_file() or stored.read_text() != settings:
            raise KinesicError(f"{self.folder} holds other work: choose another folder with -o")

    def run(self, progress: Progress | None = None) -> Iterator[tuple[Row, bool]]:
        """Yield each finished row and whether the data allowed it, and then write the report."""
        data = self.study.prepare(self.rows, progress)
        for row in self.rows:
            possible = not self.study.lacks_data_for(row)
            if possible and self._result(row) is None:
                (row_folder := self.folder / row.name).mkdir(exist_ok=True)
                model = None if row.is_shipped else self._model(row, data, progress)
                with atomic_output(row_folder / "result.npz", overwrite=True) as partial:
                    write_archive(partial, _recipe_fields(row), self.study.test(row, model))
            yield row, possible
        with atomic_output(self.report, overwrite=True) as partial:
            partial.write_text(report_page(self.study, self.results()), "utf-8")

    def results(self) -> Results:
        """The results of all finished rows, including those of earlier runs."""
        results = [(row, found) for row in self.grid if (found := self._result(row)) is not None]
        if not results:
            raise KinesicError("the data allows none of these rows")
        return results

    def _result(self, row: Row) -> Result | None:
        if not (path := self.folder / row.name / "result.npz").exists():
            return None
        header, arrays = read_archive(path)
        if header != _recipe_fields(row):
            raise KinesicError(f"{path.parent} holds a run of a different recipe: remove it")
        return None if self.study.is_outdated(arrays) else arrays

    def _model(self, row: Row, data: Path, progress: Progress | None) -> Path:
        row_folder, model = self.folder / row.name, self.folder / row.name / "model.onnx"
        (recipe := row_folder / "recipe.toml").write_text(
            tomli_w.dumps(_recipe_fields(row)), "utf-8"
        )
        examples = min(_CHECK_EXAMPLES, row.recipe.schedule.steps * row.recipe.schedule.batch)
        if row.combines:
            members = [self.folder / name / model.name for name in row.combines]
            ensemble(members, recipe, data, model, examples=examples, overwrite=True)
            return model
        if row.weights_of:
            trained = Checkpoint.read(self.folder / row.weights_of).trainable_form()
            replace(trained, recipe=row.recipe).write(row_folder / CHECKPOINT_NAME, overwrite=True)
        else:
            for report in train(row.recipe, data, row_folder, check_examples=examples):
                if progress:
                    progress(report.step, row.recipe.schedule.steps)
        export(row_folder, data, model, overwrite=True, examples=examples)
        return model


def _recipe_fields(row: Row) -> dict:
    return row.recipe.model_dump(mode="json", exclude_defaults=True)
