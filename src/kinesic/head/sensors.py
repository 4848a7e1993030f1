"""Opening what the user names for head tracking: one sensor, or several."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from kinesic.core.camera import Camera
from kinesic.core.depth import DepthImage
from kinesic.core.errors import KinesicError
from kinesic.core.picture import Picture
from kinesic.core.recording import Recording
from kinesic.io.depth.calibration import Calibration, check_camera
from kinesic.io.depth.folder import DEPTH_SUFFIXES
from kinesic.io.depth.intrinsics import Intrinsics, camera_from, camera_in_folder, names_rectified
from kinesic.io.depth.sources import open_depth
from kinesic.io.sources import InputPaths, existing_paths


@contextmanager
def open_sensors(
    source: InputPaths,
    intrinsics: list[Intrinsics],
    depth_unit: float | None,
    fps: float | None,
    stills: bool,
    topic: str | None,
) -> Iterator[Sequence[Recording[DepthImage]]]:
    paths = existing_paths(source)
    single_frames = all(path.is_file() and path.suffix.lower() in DEPTH_SUFFIXES for path in paths)
    together = single_frames or (stills and all(path.is_dir() for path in paths))
    sensors = [paths] if together else [[path] for path in paths]
    if len(intrinsics) not in (1, len(sensors)):
        raise KinesicError("give --intrinsics once, or once for each recording")
    with ExitStack() as stack:
        yield [
            stack.enter_context(
                open_depth(files, Calibration(camera_from(camera), depth_unit), fps, stills, topic)
            )
            for files, camera in zip(sensors, intrinsics * len(sensors), strict=False)
        ]


def footage_camera(recording: Recording[Picture], intrinsics: Intrinsics) -> Camera | None:
    """The one that was passed, or else that of the footage's folder, if it has one that fits."""
    if camera := camera_from(intrinsics):
        check_camera(camera, recording.size, recording.path)
        return camera
    folder = recording.input_files()[0].absolute().parent
    # Beside depth, the intrinsics are another camera's.
    if not any("depth" in path.name.lower() for path in folder.iterdir()):
        with suppress(KinesicError):
            if camera := camera_in_folder(folder, names_rectified(folder.name)):
                check_camera(camera, recording.size, recording.path)
                return camera
    return None
