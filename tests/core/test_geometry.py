import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from kinesic.core import rotation
from kinesic.core.camera import Camera
from kinesic.core.skeleton import SHOULDERS, frontal_width
from kinesic.core.warp import sample, transform_points, view_around
from kinesic.synth.gesture_clip import Actor

angles = st.tuples(st.floats(-180, 180), st.floats(-180, 180), st.floats(-180, 180))


@given(st.floats(0.4, 9), st.floats(-1, 1), st.booleans(), st.floats(-15, 15), st.floats(-15, 15))
def test_a_painted_dot_warps_as_its_label_does(step, angle, flip, right, down):
    dot = np.array([301.3, 198.6])
    y, x = np.indices((400, 600))
    spread = max(2.0, 1.5 * step)
    picture = np.exp(-((x - dot[0]) ** 2 + (y - dot[1]) ** 2) / (2 * spread**2)).astype(np.float32)
    view = view_around(dot + step * np.array([right, down]), step, (96, 80), angle, flip)
    moments = cv2.moments(sample(picture, view, (96, 80)))
    found = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    np.testing.assert_allclose(found, transform_points(np.linalg.inv(view), dot), atol=0.05)


def test_shrinking_does_not_alias():
    stripes = np.tile(np.uint8([0, 255]), (400, 200))
    assert sample(stripes, view_around((200, 200), 4.1, (40, 40)), (40, 40)).std() < 2


def test_frontal_width_holds_side_on():
    xy = Actor(width=100).joints(0)
    assert frontal_width(xy) == pytest.approx(100)
    xy[:, 0] *= 0.2
    assert np.ptp(xy[SHOULDERS, 0]) == pytest.approx(20)
    assert frontal_width(xy) == pytest.approx(100, rel=0.1)


@given(angles)
def test_angles_follow_scipy_and_come_back(triple):
    yaw, pitch, roll = triple
    matrix = rotation.from_angles(yaw, pitch, roll)
    theirs = Rotation.from_euler("xyz", [pitch, yaw, roll], degrees=True)
    np.testing.assert_allclose(matrix, theirs.as_matrix(), atol=1e-12)
    np.testing.assert_allclose(rotation.from_angles(*rotation.to_angles(matrix)), matrix, atol=1e-5)
    apart = rotation.angle_between(matrix, np.eye(3))
    assert apart == pytest.approx(np.degrees(theirs.magnitude()), abs=1e-4)


def test_signs_and_a_turn_past_the_profile():
    nose = np.array([0, 0, -1])
    assert (rotation.from_angles(20, 0, 0) @ nose)[0] < 0
    assert (rotation.from_angles(0, 20, 0) @ nose)[1] > 0
    np.testing.assert_allclose(rotation.to_angles(rotation.from_angles(120, 5, -8)), (120, 5, -8))


def test_lens_distortion_follows_opencv_both_ways():
    terms = (0.55, -0.02, 2e-3, -1e-3, -0.003, 0.89, 0.086, -0.014)
    camera = Camera(504, 505, 333, 349, terms)
    points = np.random.default_rng(0).uniform((-600, -600, 900), (600, 600, 1100), (50, 3))
    theirs = cv2.projectPoints(points, np.zeros(3), np.zeros(3), camera.matrix, np.array(terms))[0]
    np.testing.assert_allclose(camera.project(points), theirs[:, 0], atol=1e-6)
    np.testing.assert_allclose(camera.rays(theirs[:, 0]) * points[:, 2:], points, atol=0.02)


def test_inverse_distortion_is_the_same_polynomial_the_other_way():
    terms = (0.14, 0.05, 0.004, 0.002, 0.1)
    camera = Camera(475, 476, 320, 240, terms, is_inverse=True)
    pixels = np.random.default_rng(0).uniform((0, 0), (640, 480), (48, 2))
    flat = Camera(475, 476, 320, 240).rays(pixels)
    theirs = cv2.projectPoints(flat, np.zeros(3), np.zeros(3), np.eye(3), np.array(terms))[0]
    rays = camera.rays(pixels)
    np.testing.assert_allclose(rays[:, :2], theirs[:, 0], atol=1e-9)
    landed = camera.project(rays.reshape(6, 8, 3).astype(np.float32))
    assert landed.dtype == np.float32
    np.testing.assert_allclose(landed, pixels.reshape(6, 8, 2), atol=0.01)


def test_a_camera_keeps_the_text_that_manifests_hold():
    assert repr(Camera(1, 2, 3, 4)) == "Camera(fx=1, fy=2, cx=3, cy=4, distortion=(), size=None)"
    assert repr(Camera(1, 2, 3, 4, is_inverse=True)).endswith("size=None, is_inverse=True)")
