"""The input of a command that shows only a part of a recording."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kinesic.cli.inputs import Input
from kinesic.jobs.job import Job


@dataclass
class SpanInput(Input):
    """Of a recording, only the span from `start` to `end` is tracked."""

    start: float | None = None
    end: float | None = None
    usual_parts: Sequence[str] = ()
    """Tracked in a recording, but not added to saved tracks as `parts` are."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.is_saved:
            self.parts = [*self.parts, *self.usual_parts]

    def job_for(self, recording: Path, fps: float | None) -> Job:
        return super().job_for(recording, fps).with_options(start=self.start, end=self.end)
