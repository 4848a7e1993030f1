import pytest
from PIL import Image
from support.clips import SIZE
from support.commands import assert_refused
from support.commands import kinesic as command

import kinesic
from kinesic.body import track
from kinesic.tracking.region import Region, region_from


def test_four_numbers_up_to_one_are_fractions_of_the_picture():
    assert region_from("0.5, 0,1,0.25").pixels((640, 360)) == (320, 0, 640, 90)
    assert region_from((0, 0, 1, 200)).pixels((640, 360)) == (0, 0, 1, 200)


@pytest.mark.parametrize(
    "given", ["1,2,3", "a,b,c,d", "", (5, 0, 4, 9), "-1,0,4,4", "0,0,nan,1", 7]
)
def test_a_bad_region_is_refused(given):
    with pytest.raises(kinesic.KinesicError, match="region"):
        region_from(given)


def test_a_region_outside_the_picture_gets_one_line(clip, tmp_path):
    result = command("body", clip, "--region", "500,0,600,99", cwd=tmp_path)
    assert_refused(result, "--region lies outside", "480 x 272")


def test_numbering_gets_the_region_and_each_pictures_size(clip, tmp_path, monkeypatch):
    calls, number_people = [], track.number_people
    monkeypatch.setattr(track, "number_people", lambda *a: calls.append(a) or number_people(*a))
    Image.new("RGB", (64, 48)).save(tmp_path / "a.png")
    Image.new("RGB", (32, 96)).save(tmp_path / "b.png")
    kinesic.track_body(clip, end=0.1, region=(0, 0, 1, 1))
    kinesic.track_body(tmp_path, stills=True)
    (video, options, *_), (stills, *_) = calls
    assert (options.region, video.size_at(1)) == (Region(0, 0, 1, 1), SIZE)
    assert [stills.size_at(0), stills.size_at(1)] == [(64, 48), (32, 96)]
