"""ELAN projects: a new one, or a copy of the user's own with our tiers added."""

import itertools
import mimetypes
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from kinesic.annotations import time_series
from kinesic.annotations.tiers import Curve, Tier
from kinesic.core.errors import KinesicError
from kinesic.io.atomic import atomic_output

_SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"
_TYPE = "kinesic"
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def companions(path: Path) -> list[Path]:
    """The curves and their description, which go beside a project."""
    return [path.with_name(f"{path.stem}_speed.csv"), path.with_name(f"{path.stem}_tsconf.xml")]


def write_project(
    path: Path,
    tiers: Sequence[Tier],
    time: np.ndarray,
    curves: Sequence[Curve],
    video: Path | None,
    into: Path | None = None,
    overwrite: bool = False,
    inputs: Sequence[Path] = (),
) -> None:
    document = _new_document() if into is None else read_project(into)
    header = document.find("HEADER")
    assert header is not None
    configuration = time_series.new_configuration()
    if into is not None:
        inputs = [*inputs, into, *_linked(header, into.parent).values()]
        configuration.extend(_take_sources(header, into.parent))
        for link, target in _linked(header, into.parent).items():
            link.set(_relative_key(link), _relative_url(target, path.parent))
    origin = _link_video(header, video, path.parent) if video else 0.0
    _add_tiers(document, tiers, origin)
    table, description = companions(path)
    for file, kind in ((table, "text/plain"), (description, "text/xml")):
        link = Element("LINKED_FILE_DESCRIPTOR", LINK_URL=_url(file), MIME_TYPE=kind)
        link.set("RELATIVE_LINK_URL", _relative_url(file, path.parent))
        _insert_after(header, ("MEDIA_DESCRIPTOR", link.tag), [link])
    time_series.add_source(configuration, _url(table), curves)
    with ExitStack() as stack:
        partials = [
            stack.enter_context(atomic_output(file, overwrite, inputs))
            for file in (path, table, description)
        ]
        _write_xml(partials[0], document)
        time_series.write_curves(partials[1], time - origin, curves)
        _write_xml(partials[2], configuration)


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


def _write_xml(path: Path, root: Element) -> None:
    ElementTree.indent(root, "    ")
    # A bare carriage return in a value would be read back as a line feed.
    path.write_bytes(
        ElementTree.tostring(root, "UTF-8", xml_declaration=True).replace(b"\r", b"&#13;")
    )


def _new_document() -> Element:
    document = Element("ANNOTATION_DOCUMENT", AUTHOR="", DATE=time_series.now())
    document.attrib |= {"FORMAT": "3.0", "VERSION": "3.0"}
    document.set(_SCHEMA, "http://www.mpi.nl/tools/elan/EAFv3.0.xsd")
    header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = "0"
    return document


def _url(path: Path) -> str:
    """ELAN writes and reads paths as they are, with no percent signs for spaces."""
    return _checked("file:///" + Path(os.path.abspath(path)).as_posix().lstrip("/"))


def _relative_url(path: Path, folder: Path) -> str:
    if Path(os.path.abspath(path)).drive != Path(os.path.abspath(folder)).drive:
        return _url(path)
    relative = Path(os.path.relpath(path, folder)).as_posix()
    return _checked(relative if relative.startswith("../") else f"./{relative}")


def _checked(url: str) -> str:
    if _NOT_IN_XML.search(url):
        raise KinesicError(f"an ELAN project cannot link to {url!r}: rename it")
    return url


def _relative_key(link: Element) -> str:
    return "RELATIVE_MEDIA_URL" if link.tag == "MEDIA_DESCRIPTOR" else "RELATIVE_LINK_URL"


def _linked(header: Element, folder: Path) -> dict[Element, Path]:
    """The links that have a relative path, and where it leads."""
    urls = {link: link.get(_relative_key(link), "") for link in header}
    return {link: folder / url.removeprefix("file:") for link, url in urls.items() if url}


def _take_sources(header: Element, folder: Path) -> list[Element]:
    """ELAN reads one description of curves, so ours takes over what the project's own held."""
    for link, target in _linked(header, folder).items():
        if target.name.endswith("_tsconf.xml") and target.is_file():
            header.remove(link)
            return list(_read_xml(target))
    return []


def _link_video(header: Element, video: Path, folder: Path) -> float:
    """Gives the second of the video at which the project's time begins."""
    for link in header.iterfind("MEDIA_DESCRIPTOR"):
        name = re.split(r"[/\\]", link.get("MEDIA_URL", ""))[-1]
        if video.name in (name, unquote(name)):
            origin = link.get("TIME_ORIGIN", "0")
            return int(origin) / 1000 if origin.lstrip("-").isdecimal() else 0.0
    kind = mimetypes.guess_type(video.name)[0] or ""
    link = Element("MEDIA_DESCRIPTOR", MEDIA_URL=_url(video))
    link.set(
        "MIME_TYPE", kind if kind in ("video/mp4", "video/mpeg", "video/quicktime") else "video/*"
    )
    link.set("RELATIVE_MEDIA_URL", _relative_url(video, folder))
    _insert_after(header, (link.tag,), [link])
    return 0.0


def _add_tiers(document: Element, tiers: Sequence[Tier], origin: float) -> None:
    if (order := document.find("TIME_ORDER")) is None:
        _insert_after(document, ("HEADER",), [order := Element("TIME_ORDER")])
    slots, numbers = (
        _unused(document, "TIME_SLOT_ID", "ts"),
        _unused(document, "ANNOTATION_ID", "a"),
    )
    taken = {tier.get("TIER_ID") for tier in document.iterfind("TIER")}
    kind = _free(_TYPE, {t.get("LINGUISTIC_TYPE_ID") for t in document.iterfind("LINGUISTIC_TYPE")})
    added, times, last = [], [], ""
    for tier in tiers:
        added.append(Element("TIER", ANNOTATOR=_TYPE, LINGUISTIC_TYPE_REF=kind))
        added[-1].attrib |= {
            "PARTICIPANT": f"person{tier.person}",
            "TIER_ID": _free(tier.title, taken),
        }
        for start, end, label in tier.milliseconds(origin):
            first, second, last = next(slots), next(slots), next(numbers)
            times += [(start, first), (end, second)]
            fields = {"ANNOTATION_ID": last, "TIME_SLOT_REF1": first, "TIME_SLOT_REF2": second}
            annotation = SubElement(
                SubElement(added[-1], "ANNOTATION"), "ALIGNABLE_ANNOTATION", fields
            )
            SubElement(annotation, "ANNOTATION_VALUE").text = label
    order[:] = _merged(list(order), sorted(times, key=lambda time: -time[0]))
    own_type = Element("LINGUISTIC_TYPE", GRAPHIC_REFERENCES="false", LINGUISTIC_TYPE_ID=kind)
    own_type.set("TIME_ALIGNABLE", "true")
    _insert_after(document, ("TIME_ORDER", "TIER"), added)
    _insert_after(document, ("TIME_ORDER", "TIER", own_type.tag), [own_type])
    for counter in document.iterfind("HEADER/PROPERTY[@NAME='lastUsedAnnotationId']"):
        if last and not (
            (counter.text or "").isdecimal() and int(counter.text or 0) > int(last[1:])
        ):
            counter.text = last[1:]


def _merged(slots: list[Element], latest_first: list[tuple[int, str]]) -> Iterator[Element]:
    """Ours go in by time. The project's own keep their order, which places its unaligned slots."""
    for slot in [*slots, None]:
        value = "" if slot is None else slot.get("TIME_VALUE", "")
        until = np.inf if slot is None else int(value) if value.isdecimal() else 0
        while latest_first and latest_first[-1][0] < until:
            time, name = latest_first.pop()
            yield Element("TIME_SLOT", TIME_SLOT_ID=name, TIME_VALUE=str(time))
        if slot is not None:
            yield slot


def _unused(document: Element, key: str, prefix: str) -> Iterator[str]:
    used = (re.fullmatch(rf"{prefix}(\d{{1,15}})", e.get(key, "")) for e in document.iter())
    highest = max((int(match[1]) for match in used if match), default=0)
    return (f"{prefix}{number}" for number in itertools.count(highest + 1))


def _free(name: str, taken: set[str | None]) -> str:
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(candidate for candidate in names if candidate not in taken)


def _insert_after(parent: Element, tags: Sequence[str], new: list[Element]) -> None:
    at = max((index + 1 for index, child in enumerate(parent) if child.tag in tags), default=0)
    parent[at:at] = new
