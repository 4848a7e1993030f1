"""What `kinesic reproduce` needs to know about one paper."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from kinesic.papers.grid import Row
from kinesic.tracking.options import Progress

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Result = dict[str, np.ndarray]
Results = Sequence[tuple[Row, Result]]


@dataclass(frozen=True)
class Settings:
    """All that the results depend on."""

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
    title: ClassVar[str]

    def __init__(self, settings: Settings, folder: Path) -> None:
        """Refuses data that it cannot use. It may keep its own in `folder`."""
        self.settings, self.folder = settings, folder

    @abstractmethod
    def prepare(self, rows: Sequence[Row], progress: Progress | None) -> Path:
        """Make whatever data is still missing. Gives the recipes' data folder."""

    def lacks_data_for(self, row: Row) -> bool:
        return False

    @abstractmethod
    def test(self, row: Row, model: Path | None) -> Result:
        """`model` is None for the shipped one."""

    @abstractmethod
    def description(self) -> str: ...

    @abstractmethod
    def table(self, results: Results) -> list[list[str]]:
        """The first line is the header."""

    @abstractmethod
    def figures(self, results: Results) -> Iterator[tuple[str, "Figure"]]: ...


def shown(value: float, decimals: int = 1) -> str:
    return f"{value:.{decimals}f}" if np.isfinite(value) else ""
