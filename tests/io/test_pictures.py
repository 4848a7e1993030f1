"""Photos and folders of them: HEIC, more than 8 bits, and nothing left out."""

import av
import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image
from support.clips import demo_pictures, difference, encode, read_all

from kinesic import KinesicError
from kinesic.core.recording import Span
from kinesic.io.depth.calibration import Calibration
from kinesic.io.depth.sources import is_depth, open_depth
from kinesic.io.pictures import read_picture, write_picture
from kinesic.io.sources import open_footage


def photo():
    """Of an odd size, which HEIC has to pad, and unlike its mirror images."""
    return np.ascontiguousarray(demo_pictures()[30][:203, 130:431])


def save_heic(path, picture, orientation=1, **options):
    exif = Image.Exif()
    exif[0x0112] = orientation
    heif = pillow_heif.from_bytes("RGB", picture.shape[1::-1], picture.tobytes())
    heif.info["thumbnails"] = [] if options else [64]
    heif.save(path, quality=90, exif=exif.tobytes(), enc_params={"preset": "ultrafast"}, **options)
    return path


def read_folder(folder, fps=None):
    with open_footage(folder, fps, stills=fps is None) as recording:
        faults = []
        frames = [f for chunk in recording.chunks(Span()) for f in recording.frames(chunk, faults)]
    return {frame.file: frame.image and frame.image.rgb() for frame in frames}, faults


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("options", [{}, {"tile_size": 128}], ids=["whole", "tiled"])
def test_heic_is_joined_and_turned_as_libheif_does(tmp_path, options, orientation):
    path = save_heic(tmp_path / "a.heic", photo(), orientation, **options)
    theirs = np.asarray(pillow_heif.open_heif(path))
    assert theirs.shape[:2] == ((203, 301) if orientation < 5 else (301, 203))
    assert difference(read_picture(path), theirs) < 2


def test_a_spoilt_heic_is_read_or_refused(tmp_path):
    path = save_heic(tmp_path / "a.heic", photo()[:100, :100].copy(), tile_size=64)
    content, refused = path.read_bytes(), 0
    for at in range(0, content.index(b"mdat"), 7):
        path.write_bytes(content[:at] + b"\xff" + content[at + 1 :])
        try:
            assert read_picture(path).shape[2] == 3
        except KinesicError as error:
            refused += "a.heic" in str(error)
    assert refused > 10


def test_every_picture_in_a_folder_has_a_row_or_a_message(tmp_path):
    (tmp_path / "more").mkdir()
    for name in ("1.jpg", "2.jp2", "more/8.png"):
        write_picture(tmp_path / name, photo())
    save_heic(tmp_path / "3.HEIC", photo())
    save_heic(tmp_path / "4-renamed.jpg", photo())
    (tmp_path / "5.jfif").write_bytes((tmp_path / "1.jpg").read_bytes())
    Image.fromarray(photo()).save(tmp_path / "6.gif")
    Image.fromarray(photo()).save(tmp_path / "7.dng", "TIFF")
    pictures, faults = read_folder(tmp_path)
    assert [name.removeprefix("more/")[0] for name in pictures] == list("12345678")
    assert pictures.pop("7.dng") is None
    assert ["7.dng" in fault.what for fault in faults] == [True]
    assert max(difference(picture, photo()) for picture in pictures.values()) < 5


def greys():
    return [picture[..., 1] for picture in demo_pictures()[30:33]]


def stored_in(bits, grey):
    return (grey / 255 * (2**bits - 1)).round().astype(np.uint16)


def grey_video(path, frames):
    deep = (av.VideoFrame.from_ndarray(frame, "gray16le") for frame in frames)
    blank = [np.zeros((*frame.shape, 3), np.uint8) for frame in frames]
    return encode(path, blank, "ffv1", "gray16le", convert=lambda _: next(deep))


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("kind", ["video", "frames", "stills", "colour"])
def test_unused_top_bits_do_not_darken_the_picture(tmp_path, kind, bits):
    expected = demo_pictures()[30:33] if kind == "colour" else greys()
    frames = [stored_in(bits, picture) for picture in expected]
    for frame in frames:
        frame[0, 0] = 2**16 - 1
    if kind == "video":
        shown = read_all(grey_video(tmp_path / "a.mkv", frames))[1]
    else:
        for number, frame in enumerate(frames):
            write_picture(tmp_path / f"{number}.png", frame)
        shown = read_folder(tmp_path, 30 if kind == "frames" else None)[0].values()
    for picture, truth in zip(shown, expected, strict=True):
        assert difference(picture, truth if kind == "colour" else np.dstack([truth] * 3)) < 0.1


@pytest.mark.parametrize(("dtype", "top"), [("u2", 4095), ("i2", 4095), ("f4", 1), ("f8", 1)])
@pytest.mark.parametrize("is_grey", [False, True])
def test_tiff_in_any_type_of_number(tmp_path, dtype, top, is_grey):
    truth = np.dstack([photo()[..., 1]] * 3) if is_grey else photo()
    stored = truth[..., 0] if is_grey else truth[..., ::-1]
    uncompressed = [cv2.IMWRITE_TIFF_COMPRESSION, 1]
    cv2.imwrite(str(tmp_path / "a.tif"), (stored / 255 * top).astype(dtype), uncompressed)
    assert difference(read_picture(tmp_path / "a.tif"), truth) < 0.1


def test_a_darker_frame_stays_darker_and_a_black_start_burns_nothing_out(tmp_path):
    frame = stored_in(12, greys()[0])
    lit, dim = read_all(grey_video(tmp_path / "a.mkv", [frame, frame // 4]))[1]
    assert dim.mean() == pytest.approx(lit.mean() / 4, abs=1)
    black, later = read_all(grey_video(tmp_path / "b.mkv", [0 * frame, frame]))[1]
    assert not black.any()
    assert np.corrcoef(later[..., 0].ravel(), frame.ravel())[0, 1] > 0.99


def test_real_infrared_is_not_left_black_by_its_glints(shared, tmp_path):
    with av.open(shared / "formats/azure_kinect_no_person.mkv") as file:
        infrared = next(file.decode(video=2)).to_ndarray()
    cv2.imwrite(str(tmp_path / "a.png"), infrared)
    assert np.median(read_picture(tmp_path / "a.png")[infrared > 0]) >= 25


@pytest.mark.parametrize(
    ("files", "given", "words"),
    [
        (["a.eaf"], "a.eaf", "is an ELAN project"),
        (["a.h5"], "a.h5", "is an HDF5 file"),
        (["d/a.mp4", "d/b.mp4"], "d", "folder of recordings.*a.mp4.*kinesic batch"),
        (["d/take/1.png"], "d", "frames in subfolders.*take"),
        (["d/take/a.mkv"], "d", "recordings in subfolders.*a.mkv"),
        (["d/notes.txt"], "d", "no frames and no recording"),
    ],
)
def test_what_is_no_recording_is_named(tmp_path, files, given, words):
    for name in files:
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).write_text("content")
    with pytest.raises(KinesicError, match=words):
        open_footage(tmp_path / given, None, stills=False)
    with pytest.raises(KinesicError, match=words):
        open_depth([tmp_path / given], Calibration())
    with pytest.raises(KinesicError, match=words):
        is_depth(tmp_path / given) or open_footage(tmp_path / given, 25, stills=False)


def test_a_folder_of_videos_is_not_taken_for_its_one_thumbnail(tmp_path):
    (tmp_path / "a.mp4").touch()
    write_picture(tmp_path / "a.jpg", photo())
    with pytest.raises(KinesicError, match="both videos and pictures"):
        open_footage(tmp_path, None, stills=False)
