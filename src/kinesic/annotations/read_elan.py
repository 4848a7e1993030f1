"""Reading the tiers of an ELAN project, with the times that ELAN shows for dependent ones."""

import bisect
import math
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from kinesic.annotations import links
from kinesic.annotations.coding import Annotation, OwnTier, plain_label
from kinesic.annotations.elan import read_project
from kinesic.core.errors import KinesicError

_ENDS = ("TIME_SLOT_REF1", "TIME_SLOT_REF2")


class Project:
    def __init__(self, path: Path) -> None:
        self.path, document = path, read_project(path)
        self._header = document.findall("HEADER")[0]
        if (units := self._header.get("TIME_UNITS", "milliseconds")) != "milliseconds":
            raise KinesicError(f"{path} counts time in {units}: open and save it in ELAN")
        self._tiers = {tier.get("TIER_ID", ""): tier for tier in document.iterfind("TIER")}
        self._above = {name: self._ancestors(name) for name in self._tiers}
        try:
            self.annotations = self._timed(document)
        except KeyError as error:
            raise KinesicError(f"{path} refers to {error}, which it does not hold") from error
        except ValueError as error:
            raise KinesicError(f"{path} has a bad time: {error}") from error

    def tier(self, name: str, recording: Path | None) -> OwnTier:
        annotations = self.annotations[name]
        below = [other for other, above in self._above.items() if name in above]
        related = {
            **{other: _around(annotations, self.annotations[other]) for other in self._above[name]},
            **{other: _within(annotations, self.annotations[other]) for other in below},
        }
        participant = self._tiers[name].get("PARTICIPANT", "")
        return OwnTier(name, annotations, self._origin(recording), participant, related)

    def _origin(self, recording: Path | None) -> float:
        """A recording that the project does not link is taken to be a copy of its video."""
        header, folder = self._header, self.path.parent
        media = links.media_for(header, folder, recording or self.path, is_found=False)
        return links.time_origin(media) / 1000

    def _ancestors(self, name: str) -> list[str]:
        above: list[str] = []
        while (
            name := self._tiers[name].get("PARENT_REF", "")
        ) in self._tiers and name not in above:
            above.append(name)
        return above

    def _timed(self, document: Element) -> dict[str, list[Annotation]]:
        slots = _Slots(document.iterfind("TIME_ORDER/TIME_SLOT"))
        by_id: dict[str | None, Annotation] = {}
        timed = {}
        for name in sorted(self._tiers, key=lambda name: len(self._above[name])):
            aligned = self._tiers[name].findall("ANNOTATION/ALIGNABLE_ANNOTATION")
            found = dict(zip(aligned, slots.spans_of(aligned), strict=True))
            found |= _symbolic(self._tiers[name].iterfind("ANNOTATION/REF_ANNOTATION"), by_id)
            annotations = {e: Annotation(_label(e), *span) for e, span in found.items()}
            by_id |= {e.get("ANNOTATION_ID"): annotation for e, annotation in annotations.items()}
            timed[name] = sorted(annotations.values(), key=lambda annotation: annotation[1:])
        return {name: timed[name] for name in self._tiers}


def _label(annotation: Element) -> str:
    return plain_label(annotation.findtext("ANNOTATION_VALUE") or "")


class _Slots:
    """The seconds of each time slot. Those that were never aligned share out the time evenly."""

    def __init__(self, slots: Iterable[Element]) -> None:
        stated = {slot.attrib["TIME_SLOT_ID"]: slot.get("TIME_VALUE", "").strip() for slot in slots}
        self._times = {name: float(text) / 1000 for name, text in stated.items() if text}
        if not all(map(math.isfinite, self._times.values())):
            raise ValueError("it is no finite number")
        known = [place for place, name in enumerate(stated) if name in self._times] or [0]
        by_order = np.interp(range(len(stated)), known, list(self._times.values()) or [0])
        self._by_order = dict(zip(stated, by_order.tolist(), strict=True))

    def spans_of(self, annotations: list[Element]) -> list[tuple[float, float]]:
        """Of one tier, whose parent has been asked for before."""
        pairs = [(a.attrib[_ENDS[0]], a.attrib[_ENDS[1]]) for a in annotations]
        following, times = dict(pairs), self._times
        for first in [first for first in following if first in times]:
            chain = [following.pop(first)]
            while chain[-1] not in times and chain[-1] in following:
                chain.append(following.pop(chain[-1]))
            if len(chain) > 1 and chain[-1] in times:
                shared = np.linspace(times[first], times[chain[-1]], len(chain) + 1)
                times.update(zip(chain, shared[1:].tolist(), strict=True))
        spans = [[times.setdefault(slot, self._by_order[slot]) for slot in pair] for pair in pairs]
        return [(min(span), max(span)) for span in spans]


def _symbolic(
    annotations: Iterable[Element], by_id: dict[str | None, Annotation]
) -> dict[Element, tuple[float, float]]:
    """Those that refer to one annotation divide its time equally."""
    by_parent, spans = defaultdict(list), {}
    for annotation in annotations:
        by_parent[annotation.attrib["ANNOTATION_REF"]].append(annotation)
    for name, children in by_parent.items():
        _, start, end = by_id[name]
        step = (end - start) / len(children)
        for place, child in enumerate(_chained(children)):
            spans[child] = (start + place * step, start + (place + 1) * step)
    return spans


def _chained(children: list[Element]) -> list[Element]:
    """In the order in which each names the one before, or else as they are stored."""
    after, ordered = {child.get("PREVIOUS_ANNOTATION"): child for child in children}, []
    name = None
    while name in after:
        ordered.append(after.pop(name))
        name = ordered[-1].get("ANNOTATION_ID")
    return ordered if len(ordered) == len(children) else children


def _middle(annotation: Annotation) -> float:
    return (annotation.start + annotation.end) / 2


def _within(annotations: list[Annotation], smaller: list[Annotation]) -> list[str]:
    smaller = sorted(smaller, key=_middle)
    middles = list(map(_middle, smaller))
    inside = (
        smaller[bisect.bisect_left(middles, start) : bisect.bisect_left(middles, end)]
        for _, start, end in annotations
    )
    return [" ".join(other.label for other in others if other.label) for others in inside]


def _around(annotations: list[Annotation], larger: list[Annotation]) -> list[str]:
    starts, texts = [other.start for other in larger], []
    for middle in map(_middle, annotations):
        at = bisect.bisect_right(starts, middle) - 1
        texts.append(larger[at].label if at >= 0 and middle <= larger[at].end else "")
    return texts


def video_stems(path: Path) -> set[str]:
    """Of the videos that a project links."""
    videos = (link for link in read_project(path).iter(links.MEDIA) if not links.is_sound(link))
    return {Path(name).stem for link in videos for name in links.names_in(link)}
