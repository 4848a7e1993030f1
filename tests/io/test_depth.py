import contextlib
import json
import re
import struct

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore
from support.clips import demo_pictures, encode
from support.depth import biwi_bytes, rvl_bytes, write_folder

import kinesic
from kinesic import Camera, KinesicError
from kinesic.core.recording import Span
from kinesic.head.source_kind import is_footage
from kinesic.io.depth.biwi import read_biwi_depth
from kinesic.io.depth.calibration import Calibration
from kinesic.io.depth.extrinsics import extrinsics_from
from kinesic.io.depth.infrared import looks_like_infrared
from kinesic.io.depth.intrinsics import camera_from, camera_in_folder
from kinesic.io.depth.rvl import decode_rvl
from kinesic.io.depth.sources import checked_samples, is_depth, open_depth
from kinesic.io.depth.video import write_depth_video

LENS = {"fx": 60.0, "fy": 61.0, "cx": 32.0, "cy": 24.0}
GIVEN = Calibration(Camera(**LENS))
FRAMES = np.random.default_rng(0).integers(500, 1500, (5, 48, 64), np.uint16)
FRAMES[:, 10:20, 5:40] = 0
TIMES = [0, 0.033, 0.07, 0.2, 0.233]


def read(path, calibration=None, **options):
    with open_depth([path], calibration or Calibration(), **options) as recording:
        checked_samples(recording)
        faults = list(recording.faults)
        frames = [f for chunk in recording.chunks(Span()) for f in recording.frames(chunk, faults)]
    return [frame.time for frame in frames], [frame.image for frame in frames], faults


def assert_holds_the_frames(images, within=1e-3):
    np.testing.assert_allclose([image.millimetres() for image in images], FRAMES, atol=within)
    assert (images[0].camera.fy, images[0].camera.cx) == (61, 32)


@pytest.mark.parametrize("suffix", ["png", "TIFF", "npy", "bin", "float.tif", "float.npy"])
def test_folders(tmp_path, suffix):
    for number, frame in zip((1, 2, 10, 11, 100), FRAMES, strict=True):
        path = tmp_path / f"depth{number}.{suffix}"
        if "float" in suffix:
            frame = np.where(frame, frame / 1000, np.resize([np.nan, np.inf], 64)).astype("f4")
        if suffix == "bin":
            path.write_bytes(biwi_bytes(frame))
        else:
            np.save(path, frame) if "npy" in suffix else cv2.imwrite(str(path), frame)
    cv2.imwrite(str(tmp_path / "colour1.png"), np.zeros((48, 64, 3), np.uint8))
    times, images, _ = read(tmp_path, GIVEN, fps=10)
    assert times == pytest.approx([0, 0.1, 0.2, 0.3, 0.4])
    assert_holds_the_frames(images)


def test_tum_names_are_times_and_its_units_are_fifths(tmp_path):
    (tmp_path / "depth").mkdir()
    (tmp_path / "depth.txt").write_text("# depth maps\n")
    for time, frame in zip(TIMES, FRAMES, strict=True):
        cv2.imwrite(str(tmp_path / "depth" / f"{1305031102.16 + time:.6f}.png"), 5 * frame)
    (tmp_path / "intrinsics.json").write_text(json.dumps(LENS))
    for folder in (tmp_path / "depth", tmp_path):
        times, images, _ = read(folder)
        assert is_depth(folder)
        assert times == pytest.approx(TIMES, abs=1e-5)
        assert_holds_the_frames(images)


def test_biwi_frame_numbers_give_the_times(tmp_path):
    for number in (3, 4, 9):
        (tmp_path / f"frame_{number:05d}_depth.bin").write_bytes(biwi_bytes(FRAMES[0]))
        (tmp_path / f"frame_{number:05d}_pose.bin").write_bytes(bytes(24))
    assert read(tmp_path, GIVEN)[0] == pytest.approx([0, 1 / 30, 6 / 30])


@given(st.integers(0, 400), st.binary(min_size=1, max_size=4), st.booleans())
def test_a_harmed_biwi_file_is_refused_or_whole(tmp_path_factory, at, noise, cut):
    data, path = biwi_bytes(FRAMES[0, 8:12]), tmp_path_factory.mktemp("biwi") / "a.bin"
    path.write_bytes(data[:at] if cut else data[:at] + noise + data[at + len(noise) :])
    try:
        assert read_biwi_depth(path).size <= FRAMES[0, 8:12].size
    except KinesicError as error:
        assert "a.bin" in str(error)


@pytest.mark.parametrize("harmed", [0, 2])
def test_one_bad_frame_costs_one_row(tmp_path, harmed):
    write_folder(tmp_path, FRAMES, LENS)
    (tmp_path / f"{harmed}.png").write_bytes((tmp_path / "1.png").read_bytes()[:200])
    _, images, faults = read(tmp_path, fps=10)
    assert [image is None for image in images] == [number == harmed for number in range(5)]
    assert [(fault.time, f"{harmed}.png" in fault.what) for fault in faults] == [
        (harmed / 10, True)
    ]


def test_ffv1_is_lossless_and_loses_only_a_harmed_frame(tmp_path):
    path = tmp_path / "a.mkv"
    write_depth_video(path, zip(TIMES, FRAMES, strict=True))
    times, images, _ = read(path, GIVEN)
    assert times == pytest.approx(TIMES)
    assert_holds_the_frames(images)
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 20] = bytes(20)
    path.write_bytes(data)
    times, images, faults = read(path, GIVEN)
    assert times == pytest.approx(TIMES)
    assert [image is None for image in images] == [False, False, True, False, False]
    assert [fault.time for fault in faults] == [0.07]


def write_bag(path, kind, encoding="16UC1", topics=("/camera/depth/image_raw",), lens=None):
    """`lens` is the distortion terms and P of the CameraInfo."""
    terms, projection = map(np.array, lens or (np.zeros(5), np.zeros(12)))
    store = get_typestore(Stores.ROS1_NOETIC if kind == "ros1" else Stores.ROS2_HUMBLE)
    types, serialize = store.types, store.serialize_ros1 if kind == "ros1" else store.serialize_cdr

    def header(time):
        stamp = types["builtin_interfaces/msg/Time"](1000, round(time * 1e9))
        return types["std_msgs/msg/Header"](*[0] * (kind == "ros1"), stamp, "depth")

    def info(fy):
        region = types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
        matrix = np.array([60, 0, 32, 0, fy, 24, 0, 0, 1.0])
        optics = ("plumb_bob", terms, matrix, np.eye(3).ravel(), projection)
        return types["sensor_msgs/msg/CameraInfo"](header(0), 48, 64, *optics, 0, 0, region)

    def image(time, frame):
        if encoding in ("png", "rvl"):
            body = rvl_bytes(frame) if encoding == "rvl" else cv2.imencode(".png", frame)[1]
            packed = np.concatenate([np.zeros(12, np.uint8), body])
            form = f"16UC1; compressedDepth {encoding}"
            return types["sensor_msgs/msg/CompressedImage"](header(time), form, packed)
        frame = (frame / 1000).astype("<f4") if encoding == "32FC1" else frame.astype(">u2")
        rows = np.pad(frame.view(np.uint8), ((0, 0), (0, 8)))
        layout = (encoding, int(encoding == "16UC1"), rows.shape[1], rows.ravel())
        return types["sensor_msgs/msg/Image"](header(time), 48, 64, *layout)

    plugin = rosbag2.StoragePlugin.MCAP if kind == "mcap" else rosbag2.StoragePlugin.SQLITE3
    writer = (
        rosbag1.Writer(path)
        if kind == "ros1"
        else rosbag2.Writer(path, version=9, storage_plugin=plugin)
    )
    streams = {"/camera/color/camera_info": [info(99)], "/camera/depth/camera_info": [info(61)]}
    streams |= {topic: list(map(image, TIMES, FRAMES)) for topic in topics}
    with writer:
        for topic, messages in streams.items():
            connection = writer.add_connection(topic, messages[0].__msgtype__, typestore=store)
            for number, message in enumerate(messages):
                writer.write(
                    connection, 2 * 10**12 + number * 10**8, serialize(message, message.__msgtype__)
                )
    return path


@pytest.mark.parametrize("encoding", ["16UC1", "32FC1", "png", "rvl"])
@pytest.mark.parametrize("kind", ["ros1", "sqlite", "mcap"])
def test_bags_use_the_headers_times(tmp_path, kind, encoding):
    path = write_bag(tmp_path / ("a.bag" if kind == "ros1" else "a"), kind, encoding)
    for source in {path, *path.glob("*.mcap"), *path.glob("*.db3")}:
        times, images, faults = read(source)
        assert (times, faults) == (pytest.approx(TIMES), [])
        assert_holds_the_frames(images)


@pytest.mark.parametrize("kind", ["ros1", "sqlite", "mcap"])
def test_a_garbled_bag_is_read_or_refused(tmp_path, kind):
    path = write_bag(tmp_path / ("a.bag" if kind == "ros1" else "a"), kind)
    file = path if kind == "ros1" else next(p for p in path.iterdir() if p.suffix != ".yaml")
    content = file.read_bytes()
    # Each image's header ends in its frame's name, its size and its encoding.
    third = [match.start() for match in re.finditer(b"16UC1", content)][2]
    reported = 0
    for at in range(third - 64, third + 16, 4):
        file.write_bytes(content[:at] + b"\xff\xff\xff\x7f" + content[at + 4 :])
        with contextlib.suppress(KinesicError):
            _, images, faults = read(path)
            reported += bool(faults) and images[0] is not None
    assert reported > 0


def test_two_depth_topics_need_a_choice(tmp_path):
    topics = ("/camera/depth/image_raw", "/camera/aligned_depth_to_color/image_raw")
    path = write_bag(tmp_path / "a.bag", "ros1", topics=topics)
    with pytest.raises(KinesicError, match="--topic"):
        read(path)
    assert_holds_the_frames(read(path, topic=topics[0])[1])
    with pytest.raises(KinesicError, match="without intrinsics"):
        read(path, topic=topics[1])


@pytest.mark.parametrize("name", ["realsense_2.55.bag", "realsense_2.59.db3"])
def test_real_realsense_files(shared, name):
    times, images, faults = read(shared / "formats" / name)
    assert [np.unique(i.millimetres()).tolist() for i in images] == [
        [750 + n / 4] for n in range(5)
    ]
    assert (images[0].camera, faults) == (Camera(**LENS, size=(64, 48)), [])
    assert times == pytest.approx(np.arange(5) / 30, abs=2e-3)


@pytest.mark.parametrize("name", ["2.58_plain", "2.58_zstd", "2.59_inverse"])
def test_real_realsense_files_with_intrinsics_as_text(shared, name):
    times, images, faults = read(shared / f"formats/realsense_{name}.db3")
    np.testing.assert_allclose(
        [image.millimetres().mean() for image in images], 900 + np.arange(5) / 10, atol=0.01
    )
    assert (times, faults) == (pytest.approx(np.arange(5) / 30, abs=2e-3), [])
    # The second is what the SDK's own point cloud gives for this pixel of this file.
    corner = (-0.57210, -0.42093) if "inverse" in name else (-32 / 60, -24 / 61)
    np.testing.assert_allclose(images[0].camera.rays(np.zeros((1, 2)))[0, :2], corner, atol=1e-5)


@pytest.mark.parametrize("model", ["Inverse Brown Conrady", "distortion.inverse_brown_conrady"])
def test_realsense_intrinsics_in_a_file_keep_their_direction(tmp_path, model):
    lens = {"fx": 60, "fy": 61, "ppx": 32, "ppy": 24, "model": model, "coeffs": [0.1, 0, 0, 0, 0]}
    (tmp_path / "intrinsics.json").write_text(json.dumps(lens))
    assert camera_in_folder(tmp_path).rays(np.array([[92, 24]]))[0, 0] == pytest.approx(1.1)


BENT, PROJECTION = [0.2, 0, 0, 0, 0], [55.0, 0, 31, -3, 0, 56, 25, 0, 0, 0, 1, 0]


@pytest.mark.parametrize("kind", ["ros1", "sqlite"])
@pytest.mark.parametrize(
    ("name", "projection", "expected"),
    [
        ("image_raw", PROJECTION, Camera(60, 61, 32, 24, tuple(BENT), (64, 48))),
        ("image_rect", PROJECTION, Camera(55, 56, 31, 25, size=(64, 48))),
        ("image_rect_raw/compressedDepth", PROJECTION, Camera(55, 56, 31, 25, size=(64, 48))),
        ("image_rect", np.zeros(12), Camera(60, 61, 32, 24, size=(64, 48))),
    ],
)
def test_rectified_images_are_not_undistorted_again(tmp_path, kind, name, projection, expected):
    path = tmp_path / ("a.bag" if kind == "ros1" else "a")
    write_bag(path, kind, topics=[f"/camera/depth/{name}"], lens=(BENT, projection))
    assert read(path)[1][0].camera == expected


def test_a_folder_of_rectified_images_takes_the_projection(tmp_path):
    folder = write_folder(tmp_path / "image_rect", FRAMES, None)
    info = {"K": [60, 0, 32, 0, 61, 24, 0, 0, 1], "D": BENT, "P": PROJECTION}
    (folder / "camera_info.yaml").write_text(json.dumps(info))
    assert read(folder, fps=30)[1][0].camera == Camera(55, 56, 31, 25)


def test_rvl_by_hand():
    # 1 zero, 2 readings: +5 is 10, or nibbles a 1; -1 is 1. Then 1 zero and no reading.
    data = np.frombuffer(struct.pack("<III", 2, 2, 0x12A11100), np.uint8)
    assert decode_rvl(data).tolist() == [[0, 5], [4, 0]]


@given(st.lists(st.sampled_from([0, 0, 1, 900, 903, 40_000, 65_535]), min_size=1, max_size=40))
def test_rvl_gives_back_any_row_and_refuses_a_cut_one(row):
    data = rvl_bytes(np.array([row], np.uint16))
    assert decode_rvl(data).tolist() == [row]
    with pytest.raises(ValueError, match="runs"):
        decode_rvl(data[:-4])


def test_infrared_is_known_by_its_name(tmp_path):
    topics = ("/camera/ir/image_raw", "/camera/range/image_raw")
    both = write_bag(tmp_path / "both.bag", "ros1", topics=topics)
    with open_depth([both], GIVEN) as recording:
        assert recording.topic == topics[1]
    with pytest.raises(KinesicError, match="infrared"):
        read(write_bag(tmp_path / "only.bag", "ros1", topics=topics[:1]), GIVEN)
    cv2.imwrite(str(tmp_path / "ir_0001.png"), FRAMES[0])
    with pytest.raises(KinesicError, match="infrared"):
        read(tmp_path, GIVEN)


def test_unnamed_infrared_is_no_depth_and_an_empty_room_is(shared, tmp_path):
    kinect = shared / "formats/azure_kinect_no_person.mkv"
    with av.open(kinect) as file:
        infrared = next(file.decode(video=2)).to_ndarray()
    with av.open(shared / "video/val/intel04.mkv") as file:
        face = next(file.decode(video=0)).to_ndarray(format="gray").astype(np.uint16) * 16
    lens = {"fx": 504, "fy": 504, "cx": 320, "cy": 260}
    for name, frame in {"room": infrared, "face": face}.items():
        folder = write_folder(tmp_path / name, [frame], lens)
        assert is_footage([folder], [None], None, False)
        with pytest.raises(KinesicError, match="infrared"):
            kinesic.track_head(folder, depth_unit=1.0)
    assert not is_footage([kinect], [None], None, False)
    assert not looks_like_infrared(read(kinect)[1])


def test_real_azure_kinect_file(shared):
    _, (image,), _ = read(shared / "formats/azure_kinect_no_person.mkv")
    camera = image.camera
    assert (camera.fx, camera.cx, camera.cy) == pytest.approx((504.6, 332.8, 348.8), abs=0.1)
    assert 300 < np.median(image.millimetres()[image.values > 0]) < 3000
    landed = camera.project(np.array([330, 0, camera.fx]))[0] - camera.cx
    assert 330 - landed == pytest.approx(35, abs=10)


def test_real_biwi_file(shared):
    folder = shared / "depth/biwi_frames/01"
    assert camera_in_folder(folder) == Camera(575.816, 575.816, 320, 240, size=(640, 480))
    original = (folder / "frame_00025_depth.bin").read_bytes()
    assert biwi_bytes(read_biwi_depth(folder / "frame_00025_depth.bin")) == original


INTRINSICS = {
    "intrinsics.json": '\ufeff{"FX": 60, "Fy": "61", "cx": 32, "cy": 24,"width": 64, "height": 48}',
    "Intrinsics.JSON": '{"width":64,"height":48,"intrinsic_matrix":[60,0,0,0,61,0,32,24,1]}',
    "depth.cal": "Camera\r\n60,0 0 32\r\n0\t61 24\n0 0 1\n\n0 0 0 0\n\n"
    "1 0 0\n0 1 0\n0 0 1\n0 0 0\n64 48",
    "camera_info.yaml": "image_width: 64\nimage_height: 48\ncamera_matrix:\n  rows: 3\n"
    "  data: [60, 0, 32, 0, 61, 24, 0, 0, 1]\ndistortion_coefficients: {data: [0, 0, 0, 0, 0]}",
    "depth_camera_info.yml": "width: 64\nheight: 48\n"
    "K: [6e1, 0, 32, 0, 61, 24, 0, 0, 1]\nD: []\n---\n",
}


@pytest.mark.parametrize("name", INTRINSICS)
def test_intrinsics_as_people_keep_them(tmp_path, name):
    (tmp_path / name).write_bytes(INTRINSICS[name].encode())
    assert camera_in_folder(tmp_path) == Camera(**LENS, size=(64, 48))
    assert (
        camera_from(str(tmp_path / name)).matrix.tolist()
        == camera_from("60, 61, 32, 24").matrix.tolist()
    )


@pytest.mark.parametrize(
    ("frames", "lens", "advice"),
    [
        (FRAMES, None, "--intrinsics"),
        (FRAMES, LENS | {"width": 640, "height": 480}, "intrinsics for 640 x 480"),
        (FRAMES, {"fx": 0.5, "fy": 0.5, "cx": 0.5, "cy": 0.5}, "in pixels"),
        (FRAMES, {"fx": 60}, "lacks 'cx'"),
        ((FRAMES // 8).astype(np.uint8), LENS, "16-bit"),
        (FRAMES // 100, LENS, "--depth-unit"),
        (FRAMES * 40, LENS, "--depth-unit"),
    ],
)
def test_what_cannot_be_used_says_what_to_pass(tmp_path, frames, lens, advice):
    with pytest.raises(KinesicError, match=advice):
        read(write_folder(tmp_path, frames, lens), fps=30)


def test_colour_video_and_huge_claims_are_refused(tmp_path):
    with pytest.raises(KinesicError, match="16-bit"):
        read(encode(tmp_path / "a.mp4", demo_pictures()[:2]), GIVEN)
    (tmp_path / "a.bin").write_bytes(struct.pack("<iiii", 2**30, 2**30, 1, 0))
    with pytest.raises(KinesicError, match="BIWI"):
        read(tmp_path / "a.bin", GIVEN)


def test_distortion_as_single_terms(tmp_path):
    (tmp_path / "intrinsics.json").write_text(json.dumps(LENS | {"K1": 0.1, "k3": 0.3}))
    assert camera_in_folder(tmp_path).distortion == (0.1, 0, 0, 0, 0.3, 0, 0, 0)


def test_extrinsics(tmp_path):
    matrices = np.tile(np.eye(4), (2, 1, 1))
    matrices[1, :3, 3] = 500, 0, 100
    (tmp_path / "rig.json").write_text(json.dumps({"Sensor_To_World": matrices.tolist()}))
    np.testing.assert_allclose(extrinsics_from(tmp_path / "rig.json", 2), matrices)
    with pytest.raises(KinesicError, match="3 recordings"):
        extrinsics_from(matrices, 3)
    with pytest.raises(KinesicError, match="matrix 2"):
        extrinsics_from(matrices.transpose(0, 2, 1), 2)
