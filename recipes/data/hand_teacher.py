"""MediaPipe's hand landmark network on boxes of our choosing.

Points are (21, 3): x, y and depth, in pixels of the picture. Needs `mediapipe` and
`ai-edge-litert`.
"""

from pathlib import Path

import mediapipe as mp
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from hand_crops import Reading, size_of, warp

INPUT_PIXELS = 224
PALM_AND_FIRST_JOINTS = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]


def distance(one: np.ndarray, other: np.ndarray) -> float:
    """Mean distance in the picture, in hand sizes."""
    return float(np.linalg.norm((one - other)[:, :2], axis=1).mean() / size_of(one))


def plausible(points: np.ndarray) -> bool:
    """Whether no finger has collapsed or is far too long for its palm."""
    palm = np.linalg.norm(points[[5, 9, 13, 17]] - points[0], axis=1).mean()
    fingers = np.linalg.norm(np.diff(points[1:].reshape(5, 4, 3), axis=1), axis=2).sum(axis=1)
    return bool((fingers > 0.25 * palm).all() and (fingers < 1.7 * palm).all())


def in_pixels(landmarks, rgb: np.ndarray) -> np.ndarray | None:
    if landmarks is None:
        return None
    height, width = rgb.shape[:2]
    points = np.array([[mark.x, mark.y, mark.z] for mark in landmarks.landmark])
    return points * [width, height, width] - [0.5, 0.5, 0]


def sound(hand: Reading, side: str, most_spread: float, smallest: float = 20) -> bool:
    right_side = hand.rightness if side == "right" else 1 - hand.rightness
    agreed = hand.spread < most_spread and hand.presence > 0.3 and right_side > 0.3
    return agreed and size_of(hand.points) >= smallest and plausible(hand.points)


class Teacher:
    def __init__(self) -> None:
        model = Path(mp.__file__).parent / "modules/hand_landmark/hand_landmark_full.tflite"
        self.network = Interpreter(str(model), num_threads=1)
        self.network.allocate_tensors()
        self.input = self.network.get_input_details()[0]["index"]
        self.outputs = [output["index"] for output in self.network.get_output_details()]

    def read_box(self, rgb, centre, up, side: float, mirrored: bool = False) -> Reading:
        """One pass over a square whose top lies towards `up`."""
        up = up / max(np.linalg.norm(up), 1e-6)
        across = np.array([-up[1], up[0]]) * (-1 if mirrored else 1)
        zoom = INPUT_PIXELS / side
        turn = np.stack([across, -up]) * zoom
        shift = (INPUT_PIXELS - 1) / 2 - turn @ centre
        crop = warp(rgb, np.column_stack([turn, shift]), INPUT_PIXELS)
        self.network.set_tensor(self.input, crop[None] * np.float32(1 / 255))
        self.network.invoke()
        raw, presence, rightness = (self.network.get_tensor(i) for i in self.outputs[:3])
        raw = raw.reshape(21, 3).astype(float)
        flat = (raw[:, :2] - 0.5 - shift) @ turn / zoom**2
        # MediaPipe's graph divides depth by 0.4.
        points = np.column_stack([flat, raw[:, 2] / 0.4 / zoom])
        return Reading(points, presence.item(), abs(mirrored - rightness.item()))

    def read_near(self, rgb, guess: np.ndarray, mirrored: bool = False) -> Reading:
        """One pass over the box that MediaPipe would track from `guess`."""
        flat = guess[PALM_AND_FIRST_JOINTS, :2]
        up = guess[[5, 9, 9, 13], :2].mean(axis=0) - guess[0, :2]
        up = up / max(np.linalg.norm(up), 1e-6)
        axes = np.array([[-up[1], up[0]], up])
        along = flat @ axes.T
        extent = np.ptp(along, axis=0)
        centre = (along.min(axis=0) + extent * [0.5, 0.6]) @ axes
        side = max(2 * extent.max(), 1.3 * size_of(guess), 8)
        return self.read_box(rgb, centre, up, side, mirrored)

    def confirm(self, rgb, points: np.ndarray) -> Reading:
        """The mean of `points` and a mirrored pass."""
        second = self.read_near(rgb, points, mirrored=True)
        mean = (points + second.points) / 2
        return second._replace(points=mean, spread=distance(points, second.points))
