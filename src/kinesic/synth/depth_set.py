"""Seeded sets of whole noisy scenes, streamed or written as HDF5."""

import functools
import itertools
import multiprocessing
import shutil
import signal
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import h5py
import numpy as np

from kinesic.core.camera import Camera
from kinesic.core.depth import DepthImage
from kinesic.core.errors import KinesicError
from kinesic.core.rotation import to_angles
from kinesic.core.warp import Size
from kinesic.io.atomic import atomic_output, check_output
from kinesic.synth.head_model import HeadModel
from kinesic.synth.ict import load_ict
from kinesic.synth.rooms import MAX_PEOPLE, SceneProbabilities, random_scene
from kinesic.synth.sensor import SENSOR_KINDS, Sensor, capture_depth
from kinesic.synth.simple_head import simple_head

SCENES_VERSION = 1
_MIN_SIDE, _MAX_SIDE = 32, 2048
_PIXELS_PER_BATCH = 3_000_000
_SPARE_BYTES = 50 << 20


@dataclass(frozen=True)
class SceneSet:
    """An endless set of scenes. Scene n depends only on these settings and on n."""

    seed: int = 0
    size: Size = (227, 227)
    head_model: Path | None = None
    camera: Camera | None = None
    sensor: str | None = None
    probabilities: SceneProbabilities = SceneProbabilities()  # noqa: RUF009

    def __post_init__(self) -> None:
        if min(self.size) < _MIN_SIDE or max(self.size) > _MAX_SIDE:
            raise KinesicError(f"a frame's sides must be from {_MIN_SIDE} to {_MAX_SIDE} pixels")
        if self.sensor not in (None, *SENSOR_KINDS):
            raise KinesicError(f"--sensor takes {' or '.join(SENSOR_KINDS)}, not {self.sensor!r}")
        if self.camera and self.camera.size not in (None, self.size):
            raise KinesicError("the intrinsics are for another frame size: pass it with --size")

    def scene(self, number: int) -> tuple[DepthImage, np.ndarray]:
        """One scene's depth image, and the poses (heads, 4, 4) in it."""
        rng = np.random.default_rng([self.seed, number])
        focal = max(self.size) / 2 / np.tan(np.radians(rng.uniform(45, 85)) / 2)
        cx, cy = (np.array(self.size) * rng.normal(0.5, 0.01, 2)).tolist()
        camera = replace(self.camera or Camera(focal, focal, cx, cy), size=self.size)
        scene = random_scene(rng, _head_model(self.head_model), camera, self.probabilities)
        image = capture_depth(rng, scene, camera, Sensor.random(rng, self.sensor))
        return image, np.reshape(scene.heads, (-1, 4, 4))

    def batch(self, numbers: range) -> dict[str, np.ndarray]:
        """Several scenes, as the arrays of the HDF5 file. Poses of absent heads are NaN."""
        images, heads = zip(*map(self.scene, numbers), strict=True)
        poses = np.full((len(images), MAX_PEOPLE, 4, 4), np.nan, np.float32)
        for padded, present in zip(poses, heads, strict=True):
            padded[: len(present)] = present
        cameras = [image.camera for image in images]
        return {
            "depth": np.stack([image.values for image in images]),
            "intrinsics": np.array([(c.fx, c.fy, c.cx, c.cy) for c in cameras]),
            "heads": np.array(list(map(len, heads)), np.uint8),
            "position": poses[..., :3, 3],
            "rotation": poses[..., :3, :3],
            "angles": to_angles(poses[..., :3, :3]).astype(np.float32),
        }

    def batches(self, count: int, workers: int = 1) -> Iterator[dict[str, np.ndarray]]:
        """The first `count` scenes in order, rendered by `workers` processes."""
        step = max(_PIXELS_PER_BATCH // (self.size[0] * self.size[1]), 1)
        ranges = (range(first, min(first + step, count)) for first in range(0, count, step))
        if workers == 1 or count <= 4 * step:
            yield from map(self.batch, ranges)
            return
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(
            workers, context, signal.signal, (signal.SIGINT, signal.SIG_IGN)
        ) as pool:
            jobs = (pool.submit(self.batch, numbers) for numbers in ranges)
            pending: deque[Future] = deque(itertools.islice(jobs, 2 * workers))
            while pending:
                pending.extend(itertools.islice(jobs, 1))
                yield pending.popleft().result()


@functools.cache
def _head_model(path: Path | None) -> HeadModel:
    return simple_head() if path is None else load_ict(path)


def write_scenes(
    path: Path,
    scenes: SceneSet,
    count: int,
    workers: int = 1,
    overwrite: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> None:
    """Write the first `count` scenes to an HDF5 file, after checking that the disk has room."""
    if path.suffix.lower() not in (".h5", ".hdf5"):
        raise KinesicError(f"cannot write {path}: its name must end in .h5 or .hdf5")
    check_output(path, overwrite)
    example = scenes.batch(range(1))
    needed = count * sum(values.nbytes for values in example.values()) + _SPARE_BYTES
    if needed > (free := shutil.disk_usage(path.parent).free):
        raise KinesicError(
            f"{count:,} scenes need {needed / 1e9:,.1f} GB, and {path.parent} has {free / 1e9:,.1f}"
        )
    with atomic_output(path, overwrite) as partial, h5py.File(partial, "w") as file:
        distortion = scenes.camera.distortion if scenes.camera else ()
        file.attrs.update(version=SCENES_VERSION, seed=scenes.seed, distortion=distortion)
        for name, values in example.items():
            file.create_dataset(name, (count, *values.shape[1:]), values.dtype)
        done = 0
        for batch in scenes.batches(count, workers):
            for name, values in batch.items():
                file[name][done : done + len(values)] = values
            done += len(batch["depth"])
            if progress:
                progress(done, count)
