import numpy as np
import pytest
from support.clips import encode
from support.sounds import beats, film

from kinesic.analysis.loudness import LoudnessThresholds, loudness_from, loudness_of
from kinesic.io.sound import POWER_RATE

BEATS, DEFAULTS = np.array([1.3, 1.55, 2.4, 3.7]), LoudnessThresholds()


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [("a.mp4", "aac", 44100), ("a.mkv", "pcm_s16le", 16000), ("a.ts", "mp2", 48000)],
)
@pytest.mark.parametrize(("sound_at", "pictures_at"), [(0, 0), (0, 1), (0.6, 0)])
def test_peaks_are_on_the_clock_of_the_pictures(tmp_path, name, codec, rate, sound_at, pictures_at):
    starts = {"sound_at": sound_at, "pictures_at": pictures_at}
    path = film(tmp_path / name, beats(BEATS, 4, rate), 100, rate=rate, codec=codec, **starts)
    expected = BEATS + sound_at - pictures_at
    np.testing.assert_allclose(loudness_of(path, DEFAULTS).peak_times, expected, atol=0.012)


def test_a_gap_in_the_sound_does_not_shift_what_follows(tmp_path):
    path = film(tmp_path / "a.mkv", beats(BEATS, 4), 100, drop=(1.8, 2.1))
    np.testing.assert_allclose(loudness_of(path, DEFAULTS).peak_times, BEATS, atol=0.012)


@pytest.mark.parametrize("clock", [0.96, 1.04])
def test_sound_whose_clock_drifts_follows_its_timestamps(tmp_path, clock):
    path = film(tmp_path / "a.mkv", beats(BEATS, 4), 100, clock=clock)
    np.testing.assert_allclose(loudness_of(path, DEFAULTS).peak_times, BEATS * clock, atol=0.04)


def test_lags_are_signed_and_empty_beyond_the_sound(tmp_path):
    loudness = loudness_of(film(tmp_path / "a.mp4", beats(BEATS, 4), 150), DEFAULTS)
    lags = loudness.lag_from([0, 1.4, 1.5, 3.9, 5, np.nan])
    np.testing.assert_allclose(lags, [1.3, -0.1, 0.05, -0.2, np.nan, np.nan], atol=0.006)
    curve = loudness.at(np.arange(150) / 25)
    assert np.nanmax(curve) == pytest.approx(1, abs=0.1)
    assert curve[:25].max() < 0.02
    assert np.isnan(curve[103:]).all()


@pytest.mark.parametrize("noise", [0, 0.05])
def test_silence_and_steady_noise_have_no_peaks(tmp_path, noise):
    loudness = loudness_of(film(tmp_path / "a.mp4", beats([], 4, noise=noise), 100), DEFAULTS)
    assert np.isnan(loudness.lag_from([2])).all()
    assert np.isfinite(loudness.at([2])).all()


def test_what_has_no_sound_has_no_loudness(tmp_path):
    mute = encode(tmp_path / "mute.mp4", np.zeros((5, 48, 64, 3), np.uint8))
    (tmp_path / "broken.mp4").write_bytes(mute.read_bytes()[:300])
    for path in (None, mute, tmp_path, tmp_path / "missing.mp4", tmp_path / "broken.mp4"):
        assert loudness_of(path, DEFAULTS) is None


def test_a_ripple_on_a_syllable_is_no_peak_of_its_own():
    time = np.arange(4 * POWER_RATE) / POWER_RATE
    amplitude = np.interp(time, [1, 1.2, 1.35, 1.5, 1.7, 1.9, 2.1], [0, 0.8, 0.72, 1, 0.3, 0.7, 0])
    for dip, expected in ((2, [1.5, 1.9]), (0.2, [1.2, 1.5, 1.9])):
        loudness = loudness_from(amplitude**2, LoudnessThresholds(least_dip_decibels=dip))
        np.testing.assert_allclose(loudness.peak_times, expected, atol=0.04)
