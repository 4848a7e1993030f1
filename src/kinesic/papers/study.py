"""What `kinesic reproduce` needs to know about one paper."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from matplotlib.figure import Figure

from kinesic.papers.grid import Row
from kinesic.tracking.options import Progress

Result = dict[str, np.ndarray]
"""The arrays in a row's `result.npz`. Each study's `test` says which."""
Results = Sequence[tuple[Row, Result]]


@dataclass(frozen=True)
class Settings:
    """The options of `kinesic reproduce` that the results depend on."""

    paper: str
    scale: str
    data: Path
    steps: int | None = None
    weights: Path | None = None
    split: str = "paper"
    head_model: Path | None = None
    scenes: int = 300

    def as_json(self) -> dict[str, Any]:
        items = vars(self).items()
        return {key: str(v.resolve()) if isinstance(v, Path) else v for key, v in items}


class Study(ABC):
    """One paper's data, test and report."""

    title: ClassVar[str]

    def __init__(self, settings: Settings, folder: Path) -> None:
        """Raises a KinesicError for data that it cannot use. Prepared data goes into `folder`."""
        self.settings, self.folder = settings, folder

    @abstractmethod
    def prepare(self, rows: Sequence[Row], progress: Progress | None) -> Path:
        """Prepare whatever data is still missing, and return the recipes' data folder."""

    def lacks_data_for(self, row: Row) -> bool:
        """Whether a row must be left out with this data."""
        return False

    def is_outdated(self, result: Result) -> bool:
        """Whether a stored result comes from an earlier way of testing, and must be made again."""
        return False

    @abstractmethod
    def test(self, row: Row, model: Path | None) -> Result:
        """Test a row's exported model, or the shipped one if `model` is None."""

    @abstractmethod
    def description(self) -> str:
        """The data and the test, for the top of the report."""

    @abstractmethod
    def table(self, results: Results) -> list[list[str]]:
        """The report's table: a header, and then a line for each result."""

    @abstractmethod
    def figures(self, results: Results) -> Iterator[tuple[str, Figure]]:
        """Each figure of the report, after its caption."""


def format_number(value: float, decimals: int = 1) -> str:
    """A table cell, which is empty for NaN."""
    return f"{value:.{decimals}f}" if np.isfinite(value) else ""
