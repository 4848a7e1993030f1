"""The loudness envelope of a recording's sound, and its peaks, on the clock of the tracks."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kinesic.io.sound import POWER_RATE, sound_power

_SIGMA_SECONDS = 0.025
"""Of the Gaussian that smooths the amplitude. It passes 5 Hz, the rate of syllables."""
_LOUD_PERCENTILE, _QUIET_PERCENTILE = 99.5, 5
_SILENCE = 10 ** (-70 / 20)
"""Of full scale. Fainter sound is not amplified to look like speech."""
_OVER_NOISE = 2.0


@dataclass(frozen=True)
class LoudnessThresholds:
    least_dip_decibels: float = 2.0
    """How far the envelope must fall on both sides of a peak."""
    range_decibels: float = 25.0
    """How far below the recording's loud passages a peak may be."""


@dataclass(frozen=True)
class Loudness:
    envelope: np.ndarray
    """The amplitude in each `1 / POWER_RATE` s from the first frame on. Loud passages are 1."""
    peak_times: np.ndarray

    def at(self, times: np.ndarray) -> np.ndarray:
        """NaN where the recording has no sound."""
        position, count = np.asarray(times) * POWER_RATE, len(self.envelope)
        values = np.interp(position, np.arange(count) + 0.5, self.envelope)
        return np.where((position >= 0) & (position <= count), values, np.nan)

    def lag_from(self, times: np.ndarray) -> np.ndarray:
        """Seconds to the nearest peak: positive if that is later. NaN without sound or peaks."""
        times = np.asarray(times, float)
        if not len(self.peak_times):
            return np.full(times.shape, np.nan)
        nearest = np.searchsorted((self.peak_times[1:] + self.peak_times[:-1]) / 2, times)
        return np.where(np.isnan(self.at(times)), np.nan, self.peak_times[nearest] - times)


def loudness_of(recording: Path | None, thresholds: LoudnessThresholds) -> Loudness | None:
    """None if there is no recording, or it has no sound."""
    power = sound_power(recording) if recording else np.zeros(0)
    return loudness_from(power, thresholds) if len(power) else None


def loudness_from(power: np.ndarray, thresholds: LoudnessThresholds) -> Loudness:
    reach = round(4 * _SIGMA_SECONDS * POWER_RATE)
    kernel = np.exp(-np.square(np.arange(-reach, reach + 1) / (_SIGMA_SECONDS * POWER_RATE)) / 2)
    amplitude = np.pad(np.sqrt(power), reach, "reflect")
    envelope = np.convolve(amplitude, (kernel / kernel.sum()).astype(np.float32), "valid")
    quiet = float(np.percentile(envelope, _QUIET_PERCENTILE))
    floor = max(_OVER_NOISE * quiet, _SILENCE)
    # Sound may be rare, as a few beats are, so only what stands out says how loud it is.
    sound = envelope[envelope > floor]
    loud = float(np.percentile(sound, _LOUD_PERCENTILE)) if len(sound) else floor
    least = max(floor, loud * 10 ** (-thresholds.range_decibels / 20))
    peaks = _peaks(envelope, least, 10 ** (thresholds.least_dip_decibels / 20))
    return Loudness(envelope / loud, (peaks + 0.5) / POWER_RATE)


def _peaks(envelope: np.ndarray, least: float, ratio: float) -> np.ndarray:
    """The indices of peaks that stand `ratio` times above the dips that part them."""
    rises = envelope[1:] > envelope[:-1]
    tops = np.flatnonzero(rises[:-1] & ~rises[1:] & (envelope[1:-1] >= least)) + 1
    dips = np.minimum.reduceat(envelope, np.append(0, tops)).tolist()
    peaks, top, height, low = [], -1, 0.0, dips[0]
    for index, value, dip in zip(tops.tolist(), envelope[tops].tolist(), dips[1:], strict=True):
        if value > height and value >= ratio * low:
            top, height = index, value
        low = min(low, dip)
        if top >= 0 and height >= ratio * dip:
            peaks.append(top)
            top, height, low = -1, 0.0, dip
    return np.array(peaks, int)
