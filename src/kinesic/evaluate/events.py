"""Scoring found events against known ones."""

from collections.abc import Sequence

from kinesic.analysis.events import Event

TOLERANCE_SECONDS = 0.08


def matched(truth: Sequence[tuple[str, str, float, float]], found: Sequence[Event]) -> int:
    """How many pair up one to one, with the same tier and label and both ends within 80 ms."""
    free = list(found)
    for tier, label, start, end in truth:
        for event in free:
            near = max(abs(event.start - start), abs(event.end - end)) <= TOLERANCE_SECONDS
            if near and (event.tier, event.label) == (tier, label):
                free.remove(event)
                break
    return len(found) - len(free)
