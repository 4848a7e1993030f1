"""Where shots begin. A cut and a dissolve begin one; a flash and a caption do not."""

from collections import deque

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kinesic.core.blocks import by_blocks

NEIGHBOURS = 4
NOISE_GREY_LEVELS = 16
_LEAST_CHANGED_SHARE, _TIMES_USUAL = 0.03, 2.5
_SURE_CUT_SHARE = 0.3
"""This much more change than usual is a cut, however much the picture moves."""
_CAPTION_HEIGHT_SHARE = 0.25
_SIGNATURE_SIZE = (8, 6)
_FLASH_SECONDS, _FLASH_GREY_LEVELS, _FLASH_LEFT_OVER_SHARE = 0.3, 6, 0.35
_DISSOLVE_SECONDS, _DISSOLVE_CHANGED_SHARE = 1.6, 0.2
_SAME_DISSOLVE_SECONDS = 0.8
_DISSOLVE_MISFIT_SHARE, _NEW_CONTENT_SHARE, _SAME_SCENE_CORRELATION = 0.35, 0.25, 0.3


def _changed(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return cv2.absdiff(a, b) > NOISE_GREY_LEVELS


def change_between(a: np.ndarray | None, b: np.ndarray | None) -> float:
    """The share of two thumbnails that differs, outside the band where a caption might be."""
    if a is None or b is None:
        return 0.0
    by_row = _changed(a, b).sum(axis=1)
    in_band = np.convolve(by_row, np.ones(round(_CAPTION_HEIGHT_SHARE * len(a)), int)).max()
    return float(by_row.sum() - in_band) / (a.size * (1 - _CAPTION_HEIGHT_SHARE))


def differs_in(columns: np.ndarray, a: np.ndarray, b: np.ndarray) -> bool:
    """Whether two thumbnails differ there by more than a speck."""
    return bool(np.count_nonzero(_changed(a, b)[:, columns]) > 2)


def signature_of(thumbnail: np.ndarray) -> np.ndarray:
    """A few bytes by which a scene is known again after a flash."""
    return cv2.resize(thumbnail, _SIGNATURE_SIZE, interpolation=cv2.INTER_AREA).ravel()


def _stands_out(change: float | np.ndarray, usual: float | np.ndarray) -> np.ndarray:
    least = np.minimum(_TIMES_USUAL * usual + _LEAST_CHANGED_SHARE, usual + _SURE_CUT_SHARE)
    return np.greater(change, least)


def may_be_a_cut(change: float, before: list[float]) -> bool:
    """Judge by the changes before this frame alone, ignoring the largest of them."""
    return bool(_stands_out(change, sorted([0.0, 0.0, *before[-NEIGHBOURS:]])[-2]))


def find_cuts(changes: np.ndarray) -> np.ndarray:
    """True at each frame that differs from the one before far more than its neighbours do."""
    around = sliding_window_view(np.pad(changes, NEIGHBOURS), 2 * NEIGHBOURS + 1)
    return _stands_out(changes, by_blocks(_typical_change, around))


def _typical_change(around: np.ndarray) -> np.ndarray:
    """The second largest, so that one more cut nearby does not hide this one."""
    return np.sort(np.delete(around, NEIGHBOURS, axis=1), axis=1)[:, -2]


def shot_starts(
    times: np.ndarray, changes: np.ndarray, signatures: np.ndarray, dissolving: np.ndarray
) -> np.ndarray:
    """True at each frame that begins a new shot. `dissolving` is from `DissolveDetector`."""
    starts = find_cuts(changes)
    for at in np.flatnonzero(starts).tolist():
        # The cut may be where a flash begins, or where it ends.
        first, end = np.searchsorted(times, times[at] + (-_FLASH_SECONDS, _FLASH_SECONDS))
        later = _frames_until_return(signatures[at - 1 : end + 1])
        earlier = _frames_until_return(signatures[max(first - 1, 0) : at + 1][::-1])
        if later or earlier:
            starts[at - earlier : at + later + 1] = False
    blended = np.flatnonzero(dissolving)
    for run in np.split(
        blended, np.flatnonzero(np.diff(times[blended]) > _SAME_DISSOLVE_SECONDS) + 1
    ):
        if len(run):
            starts[run[0] : run[-1] + 1] = False
            starts[(run[0] + run[-1]) // 2] = True
    return starts


def _frames_until_return(signatures: np.ndarray) -> int:
    """How long the picture stays away from the first of these. Zero if it does not come back."""
    away = np.abs(signatures[1:].astype(int) - signatures[:1]).mean(axis=1)
    if not len(away) or away[0] < _FLASH_GREY_LEVELS:
        return 0
    return int(np.argmax(away < _FLASH_LEFT_OVER_SHARE * away[0]))


class DissolveDetector:
    """Notices frames that are blends of an earlier picture and a later, different one."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, int, np.ndarray]] = deque()

    def update(self, time: float, index: int, thumbnail: np.ndarray) -> range:
        """The indices of the frames up to this one that turn out to be blends."""
        recent = self._recent
        recent.append((time, index, thumbnail))
        while time - recent[0][0] > _DISSOLVE_SECONDS:
            recent.popleft()
        if index % 2:
            return range(0)
        for count in (len(recent) // part for part in (1, 2, 4, 7)):
            if count < 4 or _changed(recent[-count][2], thumbnail).mean() < _DISSOLVE_CHANGED_SHARE:
                break
            (_, _, first), *middle = (recent[-1 - (count - 1) * n // 3] for n in (3, 2, 1))
            if _is_dissolve(first, [own for _, _, own in middle], thumbnail):
                return range(middle[0][1], middle[1][1] + 1)
        return range(0)


def _is_dissolve(first: np.ndarray, middle: list[np.ndarray], last: np.ndarray) -> bool:
    start = first.ravel().astype(np.float32)
    step = last.ravel() - start
    for thumbnail in middle:
        moved = thumbnail.ravel() - start
        share = moved @ step / (step @ step)
        misfit = np.abs(moved - share * step).sum() / np.abs(step).sum()
        if not (0.1 < share < 0.9 and misfit < _DISSOLVE_MISFIT_SHARE * min(share, 1 - share) * 2):
            return False
    # A change of light blends too, but it only gives each grey level a new one.
    (variance, covariance), (_, last_variance) = np.cov(start, start + step)
    if covariance <= _SAME_SCENE_CORRELATION * np.sqrt(variance * last_variance):
        return True
    unexplained = min(_unexplained(first, last), _unexplained(last, first))
    return unexplained > _NEW_CONTENT_SHARE * np.abs(step).mean()


def _unexplained(a: np.ndarray, b: np.ndarray) -> float:
    """How far what changed in `b` typically lies from the best mapping of `a`'s grey levels."""
    levels, values = a.ravel() // 4, b.ravel()
    means = np.bincount(levels, values) / np.maximum(np.bincount(levels), 1)
    return float(np.median(np.abs(values - means[levels])[_changed(a, b).ravel()]))
