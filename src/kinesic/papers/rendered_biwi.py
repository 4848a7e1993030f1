"""A stand-in for BIWI: rendered sitters in its layout, with colour, at half its resolution."""

from pathlib import Path

import numpy as np

from kinesic.core.camera import Camera
from kinesic.core.rotation import from_angles, rigid
from kinesic.io.depth.colour import ColourCamera
from kinesic.io.pictures import write_picture
from kinesic.synth.colour import colour_picture, random_palette
from kinesic.synth.head_model import HeadModel
from kinesic.synth.rooms import SceneProbabilities, random_scene
from kinesic.synth.scene import Scene
from kinesic.synth.sensor import Sensor, capture_depth
from kinesic.tracking.options import Progress
from kinesic.training.tasks.head.scenes import keep_only_head

SEQUENCES = 24
DEPTH_CAMERA = Camera(287.908, 287.908, 159.75, 119.75, size=(320, 240))
COLOUR_CAMERA = ColourCamera(
    Camera(258.84, 258.84, 159.75, 120, size=(320, 240)),
    rigid(from_angles(0.5, -0.3, 0.2), (-25, 1, -2)),
)
_PROBABILITIES = SceneProbabilities(nobody=0, other_people=0, hand=0.05, headrest=0, room=0)


def write_sequences(folder: Path, model: HeadModel, scenes: int, progress: Progress | None) -> None:
    """Write 24 sequences of `scenes` frames. Each frame shows a new person, about 1 m away."""
    for sequence in range(1, SEQUENCES + 1):
        (recording := folder / f"{sequence:02d}").mkdir()
        _write_calibration(recording / "depth.cal", DEPTH_CAMERA, np.eye(4))
        _write_calibration(recording / "rgb.cal", COLOUR_CAMERA.camera, COLOUR_CAMERA.from_depth)
        for number in range(scenes):
            _write_frame(
                recording / f"frame_{number:05d}", np.random.default_rng([sequence, number]), model
            )
        if progress:
            progress(sequence, SEQUENCES)


def _write_frame(stem: Path, rng: np.random.Generator, model: HeadModel) -> None:
    position = rng.uniform((-220, -130, 750), (220, 130, 1250))
    scene = random_scene(rng, model, DEPTH_CAMERA, _PROBABILITIES, position)
    depth = capture_depth(rng, scene, DEPTH_CAMERA, Sensor.random(rng, "structured-light")).values
    if rng.random() < 0.4:
        keep_only_head(rng, depth, DEPTH_CAMERA, position)
    light = rng.normal((0, -0.3, -1), 0.35)
    in_colour_frame = Scene().include(scene, COLOUR_CAMERA.from_depth)
    picture = colour_picture(
        in_colour_frame, COLOUR_CAMERA.camera, random_palette(rng), light / np.linalg.norm(light)
    )
    write_picture(Path(f"{stem}_depth.png"), depth)
    write_picture(Path(f"{stem}_rgb.png"), picture)
    Path(f"{stem}_pose.txt").write_text(_format_matrices(scene.heads[0][:3, :3], position))


def _write_calibration(path: Path, camera: Camera, pose: np.ndarray) -> None:
    size = np.array(camera.size)
    path.write_text(_format_matrices(camera.matrix, np.zeros(4), pose[:3, :3], pose[:3, 3], size))


def _format_matrices(*matrices: np.ndarray) -> str:
    return "\n".join(
        "".join(" ".join(f"{value:.7g}" for value in row) + "\n" for row in np.atleast_2d(matrix))
        for matrix in matrices
    )
