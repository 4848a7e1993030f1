"""The head paper's data and test."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.rotation import to_angles
from kinesic.datasets.biwi import BiwiRecording, biwi_recordings
from kinesic.datasets.frame_set import FrameSet, read_frame_set, write_frame_set
from kinesic.evaluate.head_report import evaluate_heads
from kinesic.head.estimators import AnyHeadEstimator, open_head_estimator
from kinesic.io.atomic import atomic_folder
from kinesic.models.model import Model
from kinesic.papers import head_report, rendered_biwi
from kinesic.papers.grid import Row
from kinesic.papers.study import Result, Settings, Study
from kinesic.synth.ict import load_ict
from kinesic.synth.simple_head import simple_head
from kinesic.tracking.options import Progress
from kinesic.training.export.onnx_file import answers_of
from kinesic.training.tasks.papers.head_regression import held_out_frames

_TEST_SEQUENCES = (23, 24)
_TEST_PEOPLE = (3, 7, 11, 16, 23)
_MAX_TRAINING_FRAMES_SCORED = 2000


class HeadStudy(Study):
    """Trains on BIWI at the full scale, and on renders in its layout at the small one."""

    title = "Real-Time Head Pose Estimation with Convolutional Neural Networks"
    table = staticmethod(head_report.table)
    figures = staticmethod(head_report.figures)

    def __init__(self, settings: Settings, folder: Path) -> None:
        super().__init__(settings, folder)
        data = settings.data / "depth" if (settings.data / "depth").is_dir() else settings.data
        folders = [data, *sorted(filter(Path.is_dir, data.iterdir()))]
        self.real = list(dict.fromkeys(r for folder in folders for r in biwi_recordings(folder)))
        self.is_rendered = settings.scale == "small"
        self.head_model = settings.head_model or next(data.glob("ict_head"), None)
        if not self.real:
            raise KinesicError(f"{settings.data} holds no recording in BIWI's layout")
        if not (self.is_rendered or all(self.split(self.real).values())):
            raise KinesicError(
                f"{settings.data} lacks some of BIWI's 24 sequences: --scale full needs them"
            )
        self.recordings: dict[str, list[BiwiRecording]] = {}
        self.sets: dict[str, FrameSet] = {}

    def split(self, recordings: list[BiwiRecording]) -> dict[str, list[BiwiRecording]]:
        """The "train" and "test" recordings. Those of one person stay together."""
        tested = _TEST_SEQUENCES if self.settings.split == "paper" else _TEST_PEOPLE
        return {
            "train": [r for r in recordings if r.number and r.person not in tested],
            "test": [r for r in recordings if r.person in tested],
        }

    def prepare(self, rows: Sequence[Row], progress: Progress | None) -> Path:
        self.folder.mkdir(exist_ok=True)
        if self.is_rendered:
            if not (renders := self.folder / "renders").exists():
                model = load_ict(self.head_model) if self.head_model else simple_head()
                with atomic_folder(renders, False, "") as partial:
                    rendered_biwi.write_sequences(partial, model, self.settings.scenes, progress)
            self.recordings = self.split(biwi_recordings(renders)) | {"real": self.real}
        else:
            self.recordings = self.split(self.real)
        for part, recordings in self.recordings.items():
            if not (path := self.folder / f"{part}.h5").exists():
                write_frame_set(path, recordings, rows[0].recipe.pixels, progress)
            self.sets[part] = read_frame_set(path)
        return self.folder

    def lacks_data_for(self, row: Row) -> bool:
        reads_colour = row.recipe.regression and row.recipe.regression.colour
        return bool(reads_colour and not self.sets["train"].has_colour)

    def test(self, row: Row, model: Path | None) -> Result:
        """`bins`, and `<part>_true` and `<part>_found` for each part of the data.

        Poses are (frames, 3 or 6): x, y and z in millimetres, and then yaw, pitch and roll.
        """
        if model is None or row.is_finder:
            return self._tracked(open_head_estimator(finder=model))
        network = Model.open("head-pose", model)
        colour, bins = (network.card.preprocessing[key] for key in ("colour", "bins"))
        result = {"bins": np.reshape(bins, (-1, 3))}
        for part, frames in self.sets.items():
            rows = np.arange(len(frames.label))
            if part == "train":
                rows = rows[~held_out_frames(frames, row.recipe.data[0].hold_out)]
                rows = rows[:: -(-len(rows) // _MAX_TRAINING_FRAMES_SCORED)]
            if frames.has_colour or not colour:
                result[f"{part}_true"] = frames.label[rows]
                result[f"{part}_found"] = answers_of(network, frames.inputs(rows, colour))[0]
        return result

    def _tracked(self, estimator: AnyHeadEstimator) -> Result:
        result = {"bins": np.zeros((0, 3))}
        for part in self.recordings.keys() - {"train"}:
            score = evaluate_heads(self.recordings[part], estimator, stills=True)
            for name, poses in (("true", score.truth), ("found", score.found)):
                result[f"{part}_{name}"] = np.hstack([poses[:, :3, 3], to_angles(poses[:, :3, :3])])
        return result

    def description(self) -> str:
        sizes = {part: f"{len(frames.label):,}" for part, frames in self.sets.items()}
        by = "sequences 23 and 24" if self.settings.split == "paper" else "five of twenty people"
        split = f"There are {sizes['train']} training frames, and {sizes['test']} of {by} to test."
        if not self.is_rendered:
            return f"{split} The report gives no schedule, so that is ours."
        head = "ICT-FaceKit's head" if self.head_model else "kinesic's simple head"
        return (
            "The data and the scale are not the report's, so the figures cannot be compared with "
            f"its own. {split} All of those are renders of {head}. The {sizes['real']} real frames "
            "are only tested on."
        )
