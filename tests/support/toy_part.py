"""A part whose answers are known. `python -m support.toy_part` is kinesic with it registered."""

import os

import numpy as np

from kinesic.core.channels import Points, Rotation, Signals
from kinesic.core.rotation import from_angles
from kinesic.core.series import Series
from kinesic.core.skeleton import JOINTS, Skeleton
from kinesic.core.warp import transform_points, view_around
from kinesic.models.card import CARD_KEY, ModelCard
from kinesic.parts.part import Crop, Part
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
TURN, COLOUR = Rotation("head", "head_"), Signals("face", ("face_red", "face_green", "face_blue"))


class Toy(Part):
    """A triangle around each wrist, a fixed turn of the head, and the face's mean colour."""

    name = "toy"
    channels = (*CLAWS.values(), TURN, COLOUR)

    def model_path(self):
        return os.environ[MODEL_VARIABLE]

    def crops(self, image, body):
        centres = {"face": "nose", "left": "left_wrist", "right": "right_wrist"}
        centres = {label: body.xy[JOINTS.index(joint)] for label, joint in centres.items()}
        affines = {k: view_around(xy, STEP, SIZE) for k, xy in centres.items() if xy[0] > 0}
        return [Crop(image.crop(affine, SIZE), affine, label) for label, affine in affines.items()]

    def decode(self, outputs, crops):
        decoded = []
        for colour, crop in zip(outputs["colour"], crops, strict=True):
            if crop.label == "face":
                decoded.append(Series.measured(COLOUR, colour, 0.5))
                decoded.append(Series.measured(TURN, from_angles(*ANGLES), 0.625))
            else:
                points = np.column_stack([transform_points(crop.affine, CORNERS), DEPTHS])
                decoded.append(Series.measured(CLAWS[crop.label], points, [0.75] * 3))
        return decoded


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
