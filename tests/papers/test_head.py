import shutil
from dataclasses import replace

import h5py
import numpy as np
import pytest
from support.depth import LENS, RATE, SITTER, pose_errors, sitter_frames, write_folder

import kinesic
from kinesic.core.depth import DepthImage
from kinesic.datasets.biwi import BiwiRecording, biwi_recordings
from kinesic.head.whole_frame import BIWI_CAMERA, DEPTH_STEP, frame_rays, whole_frame
from kinesic.io.depth.colour import read_colour_camera
from kinesic.papers.head_report import confusion, distances
from kinesic.papers.rendered_biwi import COLOUR_CAMERA, DEPTH_CAMERA, write_sequences
from kinesic.papers.run import Reproduction
from kinesic.papers.study import Settings
from kinesic.synth.colour import colour_picture
from kinesic.synth.raster import SPHERE
from kinesic.synth.scene import Material, Scene
from kinesic.synth.simple_head import simple_head


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    """Every row for two steps."""
    folder = tmp_path_factory.mktemp("head")
    (real := folder / "real").mkdir()
    write_sequences(real, simple_head(), 1, None)
    for recording in biwi_recordings(real)[2:]:
        shutil.rmtree(recording.folder)
    work = Reproduction(Settings("head", "small", real, steps=2, scenes=3), folder / "out")
    assert all(possible for _, possible in work.run())
    return work


def test_every_row_is_in_the_report(done):
    results = {row.name: result for row, result in done.results()}
    assert list(results) == [row.name for row in done.grid]
    assert done.report.read_text().count("data:image/png") == 3
    assert (
        distances(results["forest"], "test").mean() < distances(results["mean"], "test").mean() / 2
    )
    counts = confusion(results["grid-2"], "train")
    heights = results["grid-2"]["train_true"][:, 1]
    assert counts[0].sum() == np.sum(heights < (heights.min() + heights.max()) / 2)


def test_hdf5_holds_sequences_1_to_22_against_23_and_24(done):
    with h5py.File(done.folder / "data/train.h5") as train:
        assert train["data"].shape == (66, 4, 99, 99)
        assert set(train["person"]) == set(range(1, 23)) - {15, 18, 21, 22}
        depth, centres = train["data"][:, 0] * DEPTH_STEP, train["label"][:, :3]
    columns, rows = (BIWI_CAMERA.project(centres) * 99 / BIWI_CAMERA.size).astype(int).T
    assert np.median(centres[:, 2] - depth[np.arange(66), rows, columns]) == pytest.approx(
        50, abs=25
    )
    with h5py.File(done.folder / "data/test.h5") as test:
        assert set(test["person"]) == {23, 24}


def test_a_split_by_person_keeps_both_of_their_recordings_together(done, tmp_path):
    study = type(done.study)(replace(done.study.settings, split="person"), tmp_path)
    parts = study.split([BiwiRecording(tmp_path / f"{n:02d}") for n in range(1, 25)])
    assert [recording.number for recording in parts["test"]] == [3, 7, 11, 15, 16, 22, 23]
    assert len(parts["train"]) == 17


def test_a_rows_model_runs_through_the_tracker_with_another_lens(done, tmp_path):
    folder = write_folder(tmp_path / "sitter", sitter_frames()[:3], LENS)
    truth = [SITTER.scene(number / RATE).heads[0] for number in range(3)]
    forest, mean = (done.folder / name / "model.onnx" for name in ("forest", "mean"))
    assert pose_errors(kinesic.track_head(folder, fps=RATE, finder=forest), truth)[1].max() < 10
    answer = next(result for row, result in done.results() if row.name == "mean")["test_found"][0]
    tracks = kinesic.track_head(folder, fps=RATE, model=mean)
    assert np.allclose(np.hstack([tracks.position[0, 0], tracks.angles[0, 0]]), answer, atol=0.1)
    empty = write_folder(tmp_path / "wall", [np.full((360, 480), 1000, np.uint16)] * 3)
    assert np.isnan(kinesic.track_head(empty, fps=RATE, model=mean).position).all()
    with pytest.raises(kinesic.KinesicError, match="reads colour"):
        kinesic.track_head(folder, fps=RATE, model=done.folder / "rgb-d" / "model.onnx")


def test_colour_is_registered_to_depth_by_rgb_cal(done):
    scene, palette = Scene(), np.zeros((len(Material), 3))
    scene.add(SPHERE, Material.SKIN, (60, -30, 600), (40, 40, 40))
    palette[Material.SKIN] = 255
    seen = Scene().include(scene, COLOUR_CAMERA.from_depth)
    picture = colour_picture(seen, COLOUR_CAMERA.camera, palette, np.zeros(3))
    depth = whole_frame(DepthImage(scene.render(DEPTH_CAMERA)[0], DEPTH_CAMERA), 227, False)
    points, on_ball = frame_rays(227) * depth * DEPTH_STEP, depth[..., 0] > 0
    camera = read_colour_camera(done.folder / "data/renders/01/rgb.cal")
    assert camera.colours_at(points, picture)[on_ball].mean() > 240
    assert replace(camera, from_depth=np.eye(4)).colours_at(points, picture)[on_ball].mean() < 190


def test_a_real_pair_gives_a_face_of_skin_colour(shared, tmp_path):
    pair = shutil.copytree(
        shared / "depth/rgbd_pair", tmp_path / "pair", copy_function=shutil.copyfile
    )
    pair.chmod(0o755)
    # Its extrinsics are unknown, so both cameras are put in one place.
    lens = "517.679 0 320\n0 517.679 240.5\n0 0 1\n0 0 0 0\n"
    (pair / "rgb.cal").write_text(f"{lens}1 0 0\n0 1 0\n0 0 1\n0 0 0\n640 480\n")
    frames = (recording := BiwiRecording(pair)).frames()
    pixels = whole_frame(frames.read(frames.files[0]), 227, colour=True)
    centre = BIWI_CAMERA.project(recording.pose_for(frames.files[0])[:3, 3])
    x, y = (centre * 227 / BIWI_CAMERA.size).astype(int)
    depth, red, _, blue = pixels[y - 4 : y + 5, x - 4 : x + 5].mean(axis=(0, 1))
    assert depth > 0
    assert red > blue + 10
