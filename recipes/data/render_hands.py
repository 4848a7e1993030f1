"""Render hands whose points are known exactly, as RGBA crops.

python render_hands.py ANNY_WHEEL OUT [--count N]
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from hand_crops import CROP_PIXELS, HAND_CONTEXT, keypoints, write_set

from kinesic.synth.hand_mesh import read_hand_mesh
from kinesic.synth.hand_poses import random_handshape, random_orientation
from kinesic.synth.hand_render import HandRenderer

ABOUT = "Renders of MakeHuman's hand (CC0). Alpha is a matte, and colours are not premultiplied."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--count", type=int, default=25_000)
    arguments = parser.parse_args()
    (arguments.out / "images").mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    renderer = HandRenderer(read_hand_mesh(arguments.wheel), CROP_PIXELS, HAND_CONTEXT)
    rows, whole = [], [0, 0, CROP_PIXELS, CROP_PIXELS]
    for number in range(arguments.count):
        rng = np.random.default_rng(number)
        (name, shape), side = random_handshape(rng), ("left", "right")[number % 2]
        rgba, points = renderer.render(rng, shape, side, random_orientation(rng))
        image = {
            "file_name": f"images/{number:05d}.png",
            "width": CROP_PIXELS,
            "height": CROP_PIXELS,
            "valid": whole,
            "group": f"render{number // 100:03d}",
        }
        cv2.imwrite(
            str(arguments.out / image["file_name"]), cv2.cvtColor(rgba, cv2.COLOR_RGBA2BGRA)
        )
        labels = {"keypoints": keypoints(points, whole), "z": points[:, 2].round(1).tolist()}
        rows.append([image, labels | {"side": side, "handshape": name}])
        if len(rows) % 5000 == 0 or len(rows) == arguments.count:
            write_set(arguments.out, rows, ABOUT)


if __name__ == "__main__":
    main()
