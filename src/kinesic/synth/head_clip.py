"""A sitter who looks around, as any number of sensors record it."""

from dataclasses import dataclass, field

import numpy as np

from kinesic.core.camera import Camera
from kinesic.core.depth import DepthImage
from kinesic.core.rotation import from_angles, rigid
from kinesic.synth.head_model import HeadModel
from kinesic.synth.raster import CUBE
from kinesic.synth.scene import Material, Scene
from kinesic.synth.sensor import Sensor, capture_depth
from kinesic.synth.simple_head import simple_head
from kinesic.synth.sitter import NECK_PIVOT, Sitter

CAMERA = Camera(420, 420, 239.5, 179.5, size=(480, 360))
SENSOR = Sensor(
    noise_power=2, white_noise=0.4, smooth_noise=0.8, disparity_step=2,
    baseline=50, edge_jitter=1, blur=0.6, max_slope=8,
)  # fmt: skip
CLIP_SECONDS = 6.0
_REST_SECONDS = 1.2


@dataclass
class HeadClip:
    """A seated person who looks around. The world's frame is that of a sensor in front of them."""

    seed: int = 3
    place: tuple[float, float, float] = (0.0, -40.0, 850.0)
    widest_yaw: float = 50.0
    headrest: bool = True
    model: HeadModel = field(default_factory=simple_head)

    def __post_init__(self) -> None:
        rng = np.random.default_rng(self.seed)
        self.sitter = Sitter.random(rng, self.model, self.headrest, plain=True)

    def angles(self, time: float) -> np.ndarray:
        """Yaw, pitch and roll in degrees: at rest first, then to each side with nods and tilts."""
        phase = max(time % CLIP_SECONDS - _REST_SECONDS, 0) / (CLIP_SECONDS - _REST_SECONDS)
        waves = np.sin(2 * np.pi * phase * np.array([1, 2, 1.5]))
        return waves * (self.widest_yaw, 20, 10) * min(1, 2 * np.sin(np.pi * phase))

    def pose(self, time: float) -> np.ndarray:
        """The head's true pose (4, 4) at a time in seconds."""
        rotation = from_angles(*self.angles(time))
        return rigid(rotation, self.place + NECK_PIVOT - rotation @ NECK_PIVOT)

    def scene(self, time: float) -> Scene:
        """The person at a time in seconds."""
        body = from_angles(0.3 * self.angles(time)[0] * (not self.headrest), 0, 0)
        return self.sitter.posed(self.pose(time), body)


def record(
    people: list[Scene],
    rng: np.random.Generator,
    sensor_to_world: np.ndarray | None = None,
    camera: Camera = CAMERA,
    sensor: Sensor = SENSOR,
) -> DepthImage:
    """One noisy depth frame of these people in front of a wall."""
    to_sensor = np.eye(4) if sensor_to_world is None else np.linalg.inv(sensor_to_world)
    scene = Scene()
    scene.add(CUBE, Material.HARD, (0, 0, 2600), (9000, 9000, 10), from_angles(12, 0, 0))
    for person in people:
        scene.include(person, to_sensor)
    return capture_depth(rng, scene, camera, sensor)


def sensor_around(target: tuple[float, float, float], degrees: float) -> np.ndarray:
    """The pose (4, 4) of the front sensor, after an orbit of `degrees` around `target`."""
    rotation = from_angles(degrees, 0, 0)
    return rigid(rotation, np.subtract(target, rotation @ target))
