"""A sitter who looks around, as any number of sensors record it."""

from dataclasses import dataclass, field

import numpy as np

from kinesic.core.camera import Camera
from kinesic.core.depth import DepthImage
from kinesic.core.rotation import from_angles, rigid
from kinesic.synth.head_model import HeadModel
from kinesic.synth.raster import CUBE
from kinesic.synth.scene import Material, Scene
from kinesic.synth.sensor import Sensor, photograph
from kinesic.synth.simple_head import simple_head
from kinesic.synth.sitter import NECK_PIVOT, Sitter

CAMERA = Camera(420, 420, 239.5, 179.5, size=(480, 360))
SENSOR = Sensor(
    growth=2, grain=0.4, ripple=0.8, step=2, baseline=50, edge_jitter=1, blur=0.6, steepest=8
)
CLIP_SECONDS = 6.0
_REST_SECONDS = 1.2


@dataclass
class HeadClip:
    """The world's frame is that of a sensor straight in front of the sitter."""

    seed: int = 3
    place: tuple[float, float, float] = (0.0, -40.0, 850.0)
    widest_yaw: float = 50.0
    headrest: bool = True
    model: HeadModel = field(default_factory=simple_head)

    def __post_init__(self) -> None:
        rng = np.random.default_rng(self.seed)
        self.sitter = Sitter.random(rng, self.model, self.headrest, plain=True)

    def angles(self, time: float) -> np.ndarray:
        """At rest at first, then a look to each side, with nods and tilts."""
        phase = max(time % CLIP_SECONDS - _REST_SECONDS, 0) / (CLIP_SECONDS - _REST_SECONDS)
        waves = np.sin(2 * np.pi * phase * np.array([1, 2, 1.5]))
        return waves * (self.widest_yaw, 20, 10) * min(1, 2 * np.sin(np.pi * phase))

    def pose(self, time: float) -> np.ndarray:
        turn = from_angles(*self.angles(time))
        return rigid(turn, self.place + NECK_PIVOT - turn @ NECK_PIVOT)

    def scene(self, time: float) -> Scene:
        body = from_angles(0.3 * self.angles(time)[0] * (not self.headrest), 0, 0)
        return self.sitter.posed(self.pose(time), body)


def record(
    people: list[Scene],
    rng: np.random.Generator,
    sensor_to_world: np.ndarray | None = None,
    camera: Camera = CAMERA,
    sensor: Sensor = SENSOR,
) -> DepthImage:
    """One frame of these people, before a wall."""
    to_sensor = np.eye(4) if sensor_to_world is None else np.linalg.inv(sensor_to_world)
    scene = Scene()
    scene.add(CUBE, Material.HARD, (0, 0, 2600), (9000, 9000, 10), from_angles(12, 0, 0))
    for person in people:
        scene.include(person, to_sensor)
    return photograph(rng, scene, camera, sensor)


def sensor_around(target: tuple[float, float, float], degrees: float) -> np.ndarray:
    """The sensor in front, carried round the sitter by this angle."""
    turn = from_angles(degrees, 0, 0)
    return rigid(turn, np.subtract(target, turn @ target))
