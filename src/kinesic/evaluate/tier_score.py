"""How well a tier of events agrees with people's coding."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

LEAST_OVERLAP = 0.5
"""Two spans match if they share more than this of the time that either covers."""


@dataclass(frozen=True)
class TierScore:
    coded: int
    found: int
    offsets: np.ndarray
    """(matches, 2): the seconds by which our start and our end are later."""
    seconds: np.ndarray
    """(2, 2): the time by whether it is coded, and by whether it is in an event."""

    @classmethod
    def of(cls, coded: np.ndarray, found: np.ndarray, start: float, end: float) -> "TierScore":
        """Both are (spans, 2) of seconds. Only what lies between `start` and `end` counts."""
        coded, found = (spans.reshape(-1, 2).clip(start, end) for spans in (coded, found))
        coded, found = (spans[spans[:, 1] > spans[:, 0]] for spans in (coded, found))
        edges = np.unique([start, end, *coded.ravel(), *found.ravel()])
        seconds = np.zeros((2, 2))
        np.add.at(seconds, (_covers(coded, edges[:-1]), _covers(found, edges[:-1])), np.diff(edges))
        return cls(len(coded), len(found), _offsets(coded, found), seconds)

    def __add__(self, other: "TierScore") -> "TierScore":
        counts = self.coded + other.coded, self.found + other.found
        offsets = np.vstack([self.offsets, other.offsets])
        return TierScore(*counts, offsets, self.seconds + other.seconds)

    @property
    def matched(self) -> int:
        return len(self.offsets)

    @property
    def kappa(self) -> float:
        """Cohen's, over time."""
        shares = self.seconds / self.seconds.sum()
        by_chance = shares.sum(axis=0) @ shares.sum(axis=1)
        return (np.trace(shares) - by_chance) / (1 - by_chance) if by_chance < 1 else np.nan


def _covers(spans: np.ndarray, times: np.ndarray) -> np.ndarray:
    """1 at each time that is in a span, and else 0."""
    begun, ended = (np.searchsorted(np.sort(edge), times, "right") for edge in spans.T)
    return 1 * (begun > ended)


def _offsets(coded: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Pair them one to one. Spans that overlap so far each hold the other's middle."""
    found = found[np.argsort(found.mean(axis=1))]
    offsets, is_free = [], np.ones(len(found), bool)
    for span, (first, stop) in zip(coded, np.searchsorted(found.mean(axis=1), coded), strict=True):
        for index in range(first, stop):
            starts, ends = np.sort([span, found[index]], axis=0).T
            if is_free[index] and ends[0] - starts[1] > LEAST_OVERLAP * (ends[1] - starts[0]):
                offsets.append(found[index] - span)
                is_free[index] = False
                break
    return np.reshape(offsets, (-1, 2))


def score_table(scores: Mapping[str, TierScore]) -> str:
    """A row for each recording, and one for all. Errors are medians over the matches."""
    first, *others = scores.values()
    total = sum(others, first)
    rows = [*scores.items(), *([("all", total)] if others else [])]
    width = max(len(name) for name, _ in rows)
    headings = ("coded", "found", "matched", "precision", "recall", "start off", "end off", "kappa")
    lines = [" " * width + "".join(f"{heading:>11}" for heading in headings)]
    lines += [f"{name:<{width}}" + "".join(f"{c:>11}" for c in _cells(s)) for name, s in rows]
    if total.matched:
        start, end = np.median(total.offsets, axis=0)
        lines.append(
            f"Starts and ends together are a median of {np.median(np.abs(total.offsets)):.3f} s "
            f"off. Ours start {start:+.3f} s and end {end:+.3f} s from yours."
        )
    return "\n".join(lines)


def _cells(score: TierScore) -> list[str]:
    shares = (f"{score.matched / n:.1%}" if n else "-" for n in (score.found, score.coded))
    errors = (f"{np.median(e):.3f} s" if len(e) else "-" for e in np.abs(score.offsets).T)
    kappa = "-" if np.isnan(score.kappa) else f"{score.kappa:.2f}"
    return [*map(str, (score.coded, score.found, score.matched)), *shares, *errors, kappa]
