"""A part whose answers are known. `python -m support.toy_part` is kinesic with it registered."""

import os

import numpy as np

from kinesic.core.channels import Points, Rotation, Signals
from kinesic.core.rotation import from_angles
from kinesic.core.series import Series
from kinesic.core.skeleton import JOINTS, Skeleton
from kinesic.core.warp import view_around
from kinesic.models.card import CARD_KEY, ModelCard
from kinesic.parts.part import Part
from kinesic.parts.registry import PARTS

MODEL_VARIABLE = "KINESIC_TEST_TOY_MODEL"
SIZE, STEP = (9, 9), 4
CORNERS = np.array([(0, 0), (8, 0), (4, 8)])
OFFSETS = STEP * (CORNERS - 4)
"""Of a claw's points from its wrist, in the picture's pixels."""
DEPTHS, ANGLES = (0, 5, -5), (30, -10, 5)
CLAWS = {
    side: Points(
        f"{side}_claw",
        Skeleton(tuple(f"{side}_claw_{n}" for n in range(3)), edges=((0, 1), (1, 2), (2, 0))),
        axes="xyz",
        anchor=f"{side}_wrist",
    )
    for side in ("left", "right")
}
TURN, COLOUR = (
    Rotation("head", "head_"),
    Signals("colour", ("face_red", "face_green", "face_blue"), "face_"),
)


class Toy(Part):
    """A triangle around each wrist, a fixed turn of the head, and the face's mean colour."""

    name = "toy"
    channels = (*CLAWS.values(), TURN, COLOUR)

    def model_path(self):
        return os.environ[MODEL_VARIABLE]

    def estimate(self, image, body, memory):
        seen, nose = [], body.xy[JOINTS.index("nose")]
        if nose[0] > 0:
            crop = image.crop(view_around(nose, STEP, SIZE), SIZE)
            seen.append(Series.measured(COLOUR, self.model(crop[None])["colour"][0], 0.5))
            seen.append(Series.measured(TURN, from_angles(*ANGLES), 0.625))
        for side, claw in CLAWS.items():
            if (wrist := body.xy[JOINTS.index(f"{side}_wrist")])[0] > 0:
                points = np.column_stack([wrist + OFFSETS, DEPTHS])
                seen.append(Series.measured(claw, points, [0.75] * 3))
        return seen


def write_model(path, scale=255.0):
    """A network that gives each crop's mean colour over `scale`."""
    import onnx

    model = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["" : 17]>
        toy (uint8[n, h, w, 3] pixels) => (float[n, 3] colour) {{
            floats = Cast <to = 1> (pixels)
            mean = ReduceMean <axes = [1, 2], keepdims = 0> (floats)
            scale = Constant <value_float = {scale}> ()
            colour = Div (mean, scale)
        }}"""
    )
    onnx.helper.set_model_props(model, {CARD_KEY: ModelCard("toy", "toy", {}).to_json()})
    onnx.save(model, path)
    return path


if __name__ == "__main__":
    from kinesic.cli.main import main

    PARTS.append(Toy)
    main()
