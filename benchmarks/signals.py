"""The error of handshape's measures on rendered hands. See docs/signals.md."""

import argparse
from pathlib import Path

import numpy as np
from measure import show

from kinesic.analysis.handshape import direction_names, orientation_of, shape_of
from kinesic.core.picture import Picture
from kinesic.models.model import Model
from kinesic.parts.hands.framing import framing_of_points
from kinesic.parts.hands.part import hand_reader
from kinesic.synth.hand_mesh import read_hand_mesh
from kinesic.synth.hand_poses import random_handshape, random_orientation
from kinesic.synth.hand_render import HandRenderer

FIRST_SEED = 10_000_000
"""Beyond those of the renders for training."""


def rendered(wheel, seeds):
    """Yield a right hand on a plain ground, its true points, and its four fingers' flexion."""
    renderer = HandRenderer(read_hand_mesh(wheel))
    for rng in map(np.random.default_rng, seeds):
        shape = random_handshape(rng)[1]
        rgba, points = renderer.render(rng, shape, "right", random_orientation(rng))
        alpha = rgba[..., 3:] / 255
        picture = alpha * rgba[..., :3] + (1 - alpha) * rng.uniform(20, 235, 3)
        yield picture.astype(np.uint8), points, shape.flexion[1:].sum(axis=1)


def through_network(model, hands):
    """The found points, the true points and the true flexion, each as one array."""
    reader, rows = hand_reader(model), []
    for picture, points, flexion in hands:
        framing = framing_of_points(points[:, :2], flip=False)
        rows.append(
            (reader.settle(Picture.from_rgb(picture), [framing])[0].points, points, flexion)
        )
    return map(np.array, zip(*rows, strict=True))


def report(found, truth, flexion):
    shape, true_shape = (shape_of(points, is_right=True) for points in (found, truth))
    directions, true_directions = (orientation_of(p, is_right=True) for p in (found, truth))
    turns = np.degrees(np.arccos((directions * true_directions).sum(axis=2).clip(-1, 1)))
    thumb, *_, spread, gap = np.abs(shape - true_shape).T
    errors = {
        "a finger's flexion": np.abs(shape[:, 1:5] - flexion),
        "the thumb's flexion": thumb,
        "spread, with index and little finger under 60 degrees": spread[
            (flexion[:, [0, 3]] < 60).all(axis=1)
        ],
        "the gap, in palm lengths": gap,
        "the palm's direction": turns[:, 0],
        "the fingers' direction": turns[:, 1],
    }
    for name, error in errors.items():
        show(
            name, "median {:.2f}, nine in ten under {:.2f}".format(*np.percentile(error, [50, 90]))
        )
    for index, name in enumerate(("palm", "fingers")):
        words = (direction_names(each[:, index]) for each in (directions, true_directions))
        show(f"the word for the {name} is right", f"{np.equal(*words).mean():.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path, help="of anny, which holds MakeHuman's mesh")
    parser.add_argument("--model", help="a hand network, or accurate")
    parser.add_argument("--count", type=int, default=1000)
    setup = parser.parse_args()
    hands = rendered(setup.wheel, range(FIRST_SEED, FIRST_SEED + setup.count))
    report(*through_network(Model.open("hands", setup.model), hands))
