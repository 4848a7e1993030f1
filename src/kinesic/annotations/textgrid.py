"""Praat's TextGrid, in its long text form."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from kinesic.annotations.tiers import Tier


def write_textgrid(path: Path, tiers: Sequence[Tier], end: float) -> None:
    path.write_text("".join(f"{line}\n" for line in _lines(tiers, round(1000 * end))), "utf-8")


def _lines(tiers: Sequence[Tier], end: int) -> Iterator[str]:
    yield from ('File type = "ooTextFile"', 'Object class = "TextGrid"', "", *_span(0, end, 0))
    yield from ("tiers? <exists>", f"size = {len(tiers)}", "item []:")
    for number, tier in enumerate(tiers, 1):
        intervals = list(_without_holes(tier.milliseconds(), end))
        yield from (f"    item [{number}]:", '        class = "IntervalTier"')
        yield from (f"        name = {_quoted(tier.title)}", *_span(0, end, 8))
        yield f"        intervals: size = {len(intervals)}"
        for count, (start, stop, label) in enumerate(intervals, 1):
            yield from (f"        intervals [{count}]:", *_span(start, stop, 12))
            yield f"            text = {_quoted(label)}"


def _without_holes(spans: list[tuple[int, int, str]], end: int) -> Iterator[tuple[int, int, str]]:
    reached = 0
    for start, stop, label in [*spans, (end, end, "")]:
        if start > reached:
            yield reached, start, ""
        if stop > start:
            yield start, stop, label
        reached = stop


def _span(start: int, end: int, indent: int) -> list[str]:
    return [f"{' ' * indent}xmin = {start / 1000}", f"{' ' * indent}xmax = {end / 1000}"]


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
