"""ELAN projects: a new one, or a copy of the user's own with our tiers added."""

import itertools
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement
from xml.sax.saxutils import escape

import numpy as np

from kinesic.annotations import links, time_series
from kinesic.annotations.links import FILE, MEDIA
from kinesic.annotations.preferences import new_preferences, show_curves
from kinesic.annotations.tiers import Curve, Tier
from kinesic.annotations.xml_writer import XmlWriter
from kinesic.core.errors import KinesicError
from kinesic.io.atomic import atomic_output

_SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"
_TYPE = "kinesic"
_DESCRIPTION, _PREFERENCES, _COMMENTS = "_tsconf.xml", ".pfsx", ".eafcomment"


@dataclass(frozen=True)
class Annotations:
    """On the clock of the video."""

    tiers: Sequence[Tier]
    time: np.ndarray
    curves: Sequence[Curve]


def companions(path: Path, into: Path | None) -> list[Path]:
    """What goes beside a project: the curves, their description, view settings, and comments."""
    endings = ["_speed.csv", _DESCRIPTION, _PREFERENCES]
    if into and into.with_suffix(_COMMENTS).is_file():
        endings.append(_COMMENTS)
    return [path.with_name(path.stem + ending) for ending in endings]


def linked_video(project: Path, recording: Path) -> Path | None:
    """The file that a project has for a recording that was not found, if it has just one."""
    header = _header(read_project(project))
    media = links.media_for(header, project.parent, recording, is_found=False)
    if len(media) != 1 or links.is_sound(media[0]):
        return None
    target = links.targets_of(header, project.parent).get(media[0])
    return target if target and target.is_file() else None


def write_project(
    path: Path,
    annotations: Annotations,
    video: Path | None,
    recording: Path,
    into: Path | None = None,
    overwrite: bool = False,
    inputs: Sequence[Path] = (),
) -> None:
    """`recording` is what the tracks name as theirs, for when no `video` was found."""
    document = _new_document() if into is None else read_project(into)
    header, folder = _header(document), (into or path).parent
    media = links.media_for(header, folder, video or recording, is_found=video is not None)
    origin, targets = links.time_origin(media), links.targets_of(header, folder)
    configuration, preferences = _take_sources(header, targets), new_preferences()
    if into is not None:
        inputs = [*inputs, into, *targets.values()]
        if (settings := into.with_suffix(_PREFERENCES)).is_file():
            preferences = _read_xml(settings)
    if video:
        _link_video(header, video, media, targets, path.parent)
    moved = links.relink(targets, path.parent)
    for root in (header, configuration):
        links.follow_moves(root, moved)
    _add_tiers(document, annotations.tiers, origin / 1000, writer := XmlWriter())
    files = [path, *companions(path, into)]
    table = links.new_link(FILE, files[1], path.parent, "text/plain")
    _insert_after(
        header, (MEDIA,), [table, links.new_link(FILE, files[2], path.parent, "text/xml")]
    )
    _add_curves(configuration, preferences, links.url_in(table), annotations.curves)
    with ExitStack() as stack:
        partials = [stack.enter_context(atomic_output(file, overwrite, inputs)) for file in files]
        writer.write(partials[0], document)
        time_series.write_curves(partials[1], annotations.time - origin / 1000, annotations.curves)
        writer.write(partials[2], configuration)
        writer.write(partials[3], preferences)
        if into and partials[4:]:
            shutil.copyfile(into.with_suffix(_COMMENTS), partials[4])


def _header(document: Element) -> Element:
    return document.findall("HEADER")[0]


def read_project(path: Path) -> Element:
    document = _read_xml(path)
    if document.tag != "ANNOTATION_DOCUMENT" or document.find("HEADER") is None:
        raise KinesicError(f"{path} is not an ELAN project")
    return document


def _read_xml(path: Path) -> Element:
    builder = ElementTree.TreeBuilder(insert_comments=True, insert_pis=True)
    try:
        return ElementTree.parse(path, ElementTree.XMLParser(target=builder)).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise KinesicError(f"{path} is not well-formed XML: {error}") from error


def _new_document() -> Element:
    document = Element("ANNOTATION_DOCUMENT", AUTHOR="", DATE=time_series.now())
    document.attrib |= {"FORMAT": "3.0", "VERSION": "3.0"}
    document.set(_SCHEMA, "http://www.mpi.nl/tools/elan/EAFv3.0.xsd")
    header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = "0"
    return document


def _take_sources(header: Element, targets: dict[Element, Path]) -> Element:
    """ELAN reads one description of curves, so ours takes over what the project's own held."""
    configuration = time_series.new_configuration()
    for link, target in targets.items():
        if target.name.endswith(_DESCRIPTION) and target.is_file():
            header.remove(link)
            configuration.extend(_read_xml(target))
            break
    return configuration


def _link_video(
    header: Element, video: Path, media: list[Element], targets: dict[Element, Path], folder: Path
) -> None:
    """Link the video, unless it is among `media`. One that is like it lends it its origin."""
    for link in media:
        target = targets.get(link, Path())
        if links.is_same_file(target, video) or video.name in links.names_in(link):
            if not target.is_file():
                targets[link] = video
            return
    link = links.new_link(MEDIA, video, folder)
    if origin := links.time_origin(media):
        link.set("TIME_ORIGIN", str(origin))
    _insert_after(header, (MEDIA,), [link])


def _add_curves(
    configuration: Element, preferences: Element, url: str, curves: Sequence[Curve]
) -> None:
    for earlier in configuration.findall("tracksource"):
        if earlier.get("source-url") == url:
            configuration.remove(earlier)
    taken = {track.get("name") for track in configuration.iter("track")}
    named, by_owner = {_free(curve.title, taken): curve for curve in curves}, defaultdict(list)
    time_series.add_source(configuration, url, named)
    for name, curve in named.items():
        by_owner[curve.owner].append(name)
    sound = by_owner.pop("", [])
    first, *others = list(by_owner.values()) or [[]]
    # The sound shares a panel only if a second person needs the other.
    panels = [first + sound, *others] if others else [first, sound]
    show_curves(preferences, [panel for panel in panels if panel])


def _add_tiers(document: Element, tiers: Sequence[Tier], origin: float, writer: XmlWriter) -> None:
    if (order := document.find("TIME_ORDER")) is None:
        _insert_after(document, ("HEADER",), [order := Element("TIME_ORDER")])
    first_slot = 1 + _highest(document, "TIME_SLOT_ID", "ts")
    first_number = 1 + _highest(document, "ANNOTATION_ID", "a")
    taken = {tier.get("TIER_ID") for tier in document.iterfind("TIER")}
    kind = _free(_TYPE, {t.get("LINGUISTIC_TYPE_ID") for t in document.iterfind("LINGUISTIC_TYPE")})
    added, times = [], list[int]()
    for tier in tiers:
        added.append(Element("TIER", ANNOTATOR=_TYPE, LINGUISTIC_TYPE_REF=kind))
        added[-1].attrib |= {
            "PARTICIPANT": f"person{tier.person}",
            "TIER_ID": _free(tier.title, taken),
        }
        if spans := tier.milliseconds(origin):
            labels = [label for _, _, label in spans]
            lines = _annotations(labels, first_number + len(times) // 2, first_slot + len(times))
            added[-1].append(writer.stand_in(lines))
            times += (time for span in spans for time in span[:2])
    order[:] = _merged(list(order), np.array(times, int), first_slot, writer)
    own_type = Element("LINGUISTIC_TYPE", GRAPHIC_REFERENCES="false", LINGUISTIC_TYPE_ID=kind)
    own_type.set("TIME_ALIGNABLE", "true")
    _insert_after(document, ("TIME_ORDER", "TIER"), added)
    _insert_after(document, ("TIME_ORDER", "TIER", own_type.tag), [own_type])
    last = first_number + len(times) // 2 - 1
    for counter in document.iterfind("HEADER/PROPERTY[@NAME='lastUsedAnnotationId']"):
        if times and not ((counter.text or "").isdecimal() and int(counter.text or 0) > last):
            counter.text = str(last)


def _annotations(labels: list[str], first_number: int, first_slot: int) -> Iterator[str]:
    for index, label in enumerate(labels):
        slot = first_slot + 2 * index
        yield "<ANNOTATION>"
        yield (
            f'    <ALIGNABLE_ANNOTATION ANNOTATION_ID="a{first_number + index}" '
            f'TIME_SLOT_REF1="ts{slot}" TIME_SLOT_REF2="ts{slot + 1}">'
        )
        yield f"        <ANNOTATION_VALUE>{escape(label)}</ANNOTATION_VALUE>"
        yield "    </ALIGNABLE_ANNOTATION>"
        yield "</ANNOTATION>"


def _merged(
    slots: list[Element], times: np.ndarray, first_slot: int, writer: XmlWriter
) -> Iterator[Element]:
    """Ours go in by time. The project's own keep their order, which places its unaligned slots."""
    by_time, done = np.argsort(times, kind="stable"), 0
    ordered = times[by_time]
    for slot in [*slots, None]:
        value = "" if slot is None else slot.get("TIME_VALUE", "")
        until = int(value[:18]) if value.isdecimal() else 0
        if (due := len(times) if slot is None else int(ordered.searchsorted(until))) > done:
            yield writer.stand_in(
                f'<TIME_SLOT TIME_SLOT_ID="ts{first_slot + index}" TIME_VALUE="{times[index]}" />'
                for index in by_time[done:due]
            )
            done = due
        if slot is not None:
            yield slot


def _highest(document: Element, key: str, prefix: str) -> int:
    used = (re.fullmatch(rf"{prefix}(\d{{1,15}})", e.get(key, "")) for e in document.iter())
    return max((int(match[1]) for match in used if match), default=0)


def _free(name: str, taken: set[str | None]) -> str:
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(candidate for candidate in names if candidate not in taken)


def _insert_after(parent: Element, tags: Sequence[str], new: list[Element]) -> None:
    at = max((index + 1 for index, child in enumerate(parent) if child.tag in tags), default=0)
    parent[at:at] = new
