"""What is to be tracked and how, as plain values that can be sent to another process."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from kinesic.core.channels import Channel
from kinesic.core.errors import KinesicError, needs_extra
from kinesic.core.recording import Recording
from kinesic.core.version import __version__
from kinesic.models.model import Model, ModelPath
from kinesic.results.corrections.find import Corrections
from kinesic.results.tracks import Tracks
from kinesic.tracking.options import Options, Progress, available_cores

Recordings = Sequence[Recording[Any]]
DEVICES = ("cpu", "cuda", "torch-cpu")
_CHUNKS_A_CORE, _MOST_CHUNKS_AT_ONCE = 4, 32


@dataclass(frozen=True)
class Job(ABC):
    kind: ClassVar[str]
    """The name of its command, which also says what files a batch takes for recordings."""

    source: tuple[Path, ...]
    options: Options = field(default_factory=Options)
    _: KW_ONLY
    fps: float | None = None
    model: ModelPath = None
    finder: ModelPath = None
    device: str = "cpu"

    def __post_init__(self) -> None:
        if self.device != "cpu" and self.options.threads is None:
            # Chunks that wait for the device are what fills its batches.
            threads = min(_CHUNKS_A_CORE * available_cores(), _MOST_CHUNKS_AT_ONCE)
            object.__setattr__(self, "options", replace(self.options, threads=threads))

    @property
    @abstractmethod
    def channels(self) -> tuple[Channel, ...]:
        """What its tracks will hold."""

    @abstractmethod
    def open(self) -> AbstractContextManager[Recordings]: ...

    @abstractmethod
    def estimator(self) -> Any: ...

    @abstractmethod
    def track(self, recordings: Recordings, progress: Progress | None = None) -> Tracks: ...

    def with_options(self, **changes: Any) -> Self:
        return replace(self, options=replace(self.options, **changes))

    def portable(self) -> Self:
        """The same job, for a process that runs in another folder."""
        return replace(self, source=tuple(path.absolute() for path in self.source))

    def files_beside(self, source: Path) -> list[Path]:
        """Those that must be fetched with a recording, and that may change its result."""
        return []

    def files_of(self, source: Path) -> list[Path]:
        return [source, *self.files_beside(source)]

    def corrections(self) -> Corrections:
        """What the user has changed by hand in earlier tracks of this input."""
        return Corrections()

    def input_files(self, recordings: Recordings) -> list[Path]:
        """Every file that the result depends on, but for those in `settings`."""
        return [file for recording in recordings for file in recording.input_files()]

    def models(self) -> dict[str, Model]:
        """Those of every stage, by their role."""
        return self.estimator().models

    def plain_settings(self) -> dict[str, Any]:
        """The settings without the models."""
        fields = {"kinesic": __version__, "kind": self.kind, "fps": self.fps, "device": self.device}
        return self.options.settings() | fields

    def settings(self) -> dict[str, Any]:
        """All that the result depends on, but for the input, as JSON values."""
        return self.plain_settings() | {
            role: model.fingerprint for role, model in self.models().items()
        }

    def _open_model(self, task: str, name: ModelPath) -> Model:
        if self.device not in DEVICES:
            raise KinesicError(f"--device takes {', '.join(DEVICES)}, not {self.device!r}")
        model = Model.open(task, name)
        if self.device == "cpu":
            return model
        with needs_extra("train"):
            from kinesic.training.devices.runner import device_runner
        return model.with_runner(device_runner(model.graph, self.device.removeprefix("torch-")))
