"""The spans in which a signal stands high, without flicker at the threshold."""

import numpy as np

from kinesic.analysis.motion import Motion
from kinesic.analysis.spans import Spans

_LONGEST_UNSEEN_SECONDS = 0.21
_SLACK_SECONDS = 1e-3


def excursions(
    motion: Motion,
    signal: np.ndarray,
    *,
    reaches: float,
    stays: float,
    least_seconds: float = 0.0,
    joined_seconds: float = 0.0,
) -> Spans:
    """Where `signal` is at least `stays`, and somewhere at least `reaches`.

    Spans are joined across dips of up to `joined_seconds`, and across a few unseen frames, but
    never across a cut.
    """
    spans = Spans.of_runs(signal >= min(stays, reaches), motion.breaks)
    dips = Spans(spans.stops[:-1], spans.starts[1:])
    longest = np.where(dips.count(signal) == 0, _LONGEST_UNSEEN_SECONDS, joined_seconds)
    spans = joined(spans, follows_within(motion, spans, longest))
    lasts = motion.seconds(spans) >= least_seconds - _SLACK_SECONDS
    return spans[lasts & (spans.max(signal) >= reaches)]


def follows_within(motion: Motion, spans: Spans, seconds: float | np.ndarray) -> np.ndarray:
    """For each span but the first: whether it begins soon after the last, with no break between."""
    last, first, breaks = spans.stops[:-1] - 1, spans.starts[1:], np.cumsum(motion.breaks)
    is_soon = motion.time[first] - motion.ends[last] <= seconds + _SLACK_SECONDS
    return is_soon & (breaks[first] == breaks[last])


def groups(count: int, goes_on: np.ndarray) -> Spans:
    """Ranges of `count` items. `goes_on` says of each but the first whether it joins the last."""
    return Spans.of_runs(np.ones(count, bool), np.append(True, ~goes_on)[:count])


def joined(spans: Spans, goes_on: np.ndarray) -> Spans:
    members = groups(len(spans), goes_on)
    return Spans(spans.starts[members.starts], spans.stops[members.stops - 1])


def rate_of_change(motion: Motion, signal: np.ndarray) -> np.ndarray:
    """Unsigned and unsmoothed, from the frame before. It is enough to find an event's peak."""
    steps = np.abs(np.diff(signal, prepend=signal[:1])) * ~motion.breaks
    return np.nan_to_num(steps / np.diff(motion.time, prepend=-np.inf).clip(1e-6))
