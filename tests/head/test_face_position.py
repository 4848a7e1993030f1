import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kinesic.core.camera import Camera
from kinesic.core.rotation import angle_between, from_angles, turned_towards
from kinesic.head.face_position import MEAN_FACE_MM, in_camera_frame

CAMERA = Camera(700, 690, 650, 350, (-0.2, 0.05, 0.001, 0))


@given(
    st.tuples(st.floats(-90, 90), st.floats(-50, 50), st.floats(-50, 50)),
    st.tuples(st.floats(-0.6, 0.6), st.floats(-0.4, 0.4)),
    st.floats(350, 3000),
)
def test_a_mean_face_is_put_back_where_it_was(angles, direction, distance):
    position, face = distance * np.array([*direction, 1]), np.zeros((68, 3))
    face[list(MEAN_FACE_MM)] = list(MEAN_FACE_MM.values())
    rotation = turned_towards(position) @ from_angles(*angles)
    seen = face @ rotation.T + position
    as_pictured = turned_towards(seen[list(MEAN_FACE_MM)].mean(axis=0)).T @ rotation
    rotations, positions = in_camera_frame(CAMERA, CAMERA.project(seen)[None], as_pictured[None])
    assert angle_between(rotations[0], rotation) < 0.5
    assert np.linalg.norm(positions[0] - position) < 0.005 * distance
