import h5py
import numpy as np
import pytest
from support.commands import assert_refused, kinesic

from kinesic import Camera
from kinesic.core.channels import NOSE_TIP
from kinesic.core.rotation import from_angles, rigid, to_angles
from kinesic.synth.depth_set import SceneSet
from kinesic.synth.ict import load_ict
from kinesic.synth.raster import CUBE, CYLINDER, SPHERE
from kinesic.synth.rooms import random_angles
from kinesic.synth.scene import Material, Mesh, Scene
from kinesic.synth.sensor import Sensor, capture_depth
from kinesic.synth.simple_head import simple_head
from kinesic.synth.sitter import Sitter

CAMERA = Camera(300, 310, 80, 60, size=(160, 120))


def points_of(depth, camera=CAMERA):
    rows, columns = np.nonzero(depth)
    return camera.rays(np.column_stack([columns, rows])) * depth[rows, columns, None]


@pytest.mark.parametrize("shape", [SPHERE, CUBE, CYLINDER])
def test_rendered_points_lie_on_their_solid(shape):
    scene, turn, radii = Scene(), from_angles(30, 20, 10), (80, 50, 120)
    scene.add(shape, Material.HARD, (30, -10, 900), radii, turn)
    own = (points_of(scene.render(CAMERA)[0]) - (30, -10, 900)) @ turn / radii
    gauge = {
        SPHERE: np.linalg.norm(own, axis=1),
        CUBE: np.abs(own).max(axis=1),
        CYLINDER: np.maximum(np.hypot(own[:, 0], own[:, 2]), np.abs(own[:, 1])),
    }
    assert len(own) > 1000
    np.testing.assert_allclose(gauge[shape], 1, atol=1e-4)


def test_a_slanted_triangle_is_flat_in_space():
    corners = np.array([[-200.0, -150, 600], [300, -100, 1400], [0, 200, 1000]])
    mesh = Mesh(corners, np.int32([[0, 1, 2]]), np.uint8([1, 1, 1]))
    normal = np.cross(*(corners[1:] - corners[0]))
    points = points_of(Scene([mesh]).render(CAMERA)[0])
    assert len(points) > 3000
    np.testing.assert_allclose(
        (points - corners[0]) @ normal / np.linalg.norm(normal), 0, atol=1e-3
    )


@pytest.mark.parametrize("distortion", [(), (0.5, 0.1, 0, 0)])
def test_the_nose_is_where_the_pose_says(distortion):
    rng, pose = np.random.default_rng(0), rigid(from_angles(25, -15, 10), (110, 40, 700))
    scene = Sitter.random(rng, simple_head(), plain=True).posed(pose, np.eye(3))
    camera = Camera(300, 310, 80, 60, distortion, (160, 120))
    points = points_of(capture_depth(rng, scene, camera, Sensor()).values, camera)
    own = (points - pose[:3, 3]) @ pose[:3, :3]
    face = own[np.abs(own[:, 1]) < 50]
    np.testing.assert_allclose(face[np.argmin(face[:, 2])], NOSE_TIP, atol=4)


def measured(sensor, depth, material=Material.HARD):
    materials = np.full(depth.shape, material, np.uint8)
    return sensor.measure(np.random.default_rng(0), depth.astype(np.float32), materials, 500)


def test_what_sensors_do():
    wall = np.full((100, 200), 1000.0)
    post = np.where(np.abs(np.arange(200) - 100) < 20, wall, 2 * wall)
    noisy = Sensor(noise_power=2, white_noise=2)
    assert [measured(noisy, z * wall).std() for z in (1, 2)] == pytest.approx([2, 8], rel=0.1)
    steps = np.diff(np.unique(measured(Sensor(disparity_step=3), 2 * wall + np.arange(200) - 100)))
    assert steps.mean() == pytest.approx(12, rel=0.1)
    shadow = np.flatnonzero(measured(Sensor(baseline=80), post)[0] == 0)
    assert (shadow[0], len(shadow)) == pytest.approx((120, 500 * 80 / 2000), abs=1)
    patchy = Sensor(hair_holes=0.4)
    assert np.mean(measured(patchy, wall, Material.HAIR) == 0) == pytest.approx(0.4, abs=0.08)
    assert measured(patchy, wall).all()
    flying = measured(Sensor(flying_pixels=1), post)
    assert set(np.nonzero((flying > 1000) & (flying < 2000))[1]) == {80, 81, 119, 120}


def test_poses_reach_their_limits():
    rng = np.random.default_rng(0)
    angles = np.abs([random_angles(rng) for _ in range(3000)])
    np.testing.assert_allclose(angles.max(axis=0), (90, 60, 50), atol=2)


def test_the_file_holds_the_seeded_scenes_whatever_the_workers(tmp_path):
    assert (
        kinesic(
            "synth", "-o", "a.h5", "-n", 240, "--seed", 4, "--threads", 2, cwd=tmp_path
        ).returncode
        == 0
    )
    expected = SceneSet(seed=4).batch(range(200, 240))
    with h5py.File(tmp_path / "a.h5") as file:
        assert (file["depth"].shape, file.attrs["version"]) == ((240, 227, 227), 1)
        for name, values in expected.items():
            np.testing.assert_array_equal(file[name][200:], values)
        assert {0, 1, 2} <= set(file["heads"][:])
        np.testing.assert_allclose(to_angles(file["rotation"][:]), file["angles"][:], atol=1e-3)
    assert not np.array_equal(SceneSet(seed=5).scene(200)[0].values, expected["depth"][0])


def test_free_space_is_checked_first(tmp_path):
    assert_refused(kinesic("synth", "-o", "a.h5", "-n", 10**10, cwd=tmp_path), "GB")
    assert not list(tmp_path.iterdir())


def test_face_kits_own_files_give_the_converted_model(shared, tmp_path):
    converted = dict(np.load(shared / "depth/ict_head/model.npz"))
    kept = np.r_[0:11248, 21451:22221, 23021:23791]
    faces = "".join(
        "f {}/1 {}/1 {}/1\n".format(*corners) for corners in kept[converted["triangles"]] + 1
    )
    shapes = {"generic_neutral_mesh": 0, "identity000": converted["identity"][0]}
    for name, change in (shapes | {"jawOpen": converted["expression"][30]}).items():
        vertices = np.zeros((26719, 3))
        vertices[kept] = (converted["vertices"] + change) / (10, -10, -10) + (0, 1, 7)
        lines = "".join("v {} {} {}\n".format(*vertex) for vertex in vertices)
        (tmp_path / f"{name}.obj").write_text(f"{lines}vt 0 0\n{faces}f 12000 12001 12002 12003\n")
    own, reference = load_ict(tmp_path), load_ict(shared / "depth/ict_head")
    np.testing.assert_allclose(own.vertices[own.nose_tip], NOSE_TIP, atol=1e-3)
    np.testing.assert_allclose(
        np.ptp(own.vertices, axis=0), np.ptp(reference.vertices, axis=0), atol=1
    )
    assert np.abs(own.identity).mean() == pytest.approx(
        np.abs(reference.identity[0]).mean(), rel=0.02
    )
