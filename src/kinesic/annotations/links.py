"""The files that an ELAN project links to. Its URLs are plain paths, with no percent signs."""

import mimetypes
import os
import re
from pathlib import Path, PurePath, PurePosixPath
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from kinesic.core.errors import KinesicError

MEDIA, FILE = "MEDIA_DESCRIPTOR", "LINKED_FILE_DESCRIPTOR"
_KEYS = {MEDIA: ("MEDIA_URL", "RELATIVE_MEDIA_URL"), FILE: ("LINK_URL", "RELATIVE_LINK_URL")}
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def url_of(absolute: PurePath) -> str:
    """A Windows share's server is the URL's host."""
    path = re.sub(r"^//\?/", "", re.sub(r"(?i)^//\?/UNC/", "//", absolute.as_posix()))
    if _NOT_IN_XML.search(path):
        raise KinesicError(f"an ELAN project cannot link to {path!r}: rename it")
    is_share = bool(absolute.drive) and path.startswith("//")
    return f"file:{path}" if is_share else f"file:///{path.lstrip('/')}"


def url_in(link: Element) -> str:
    return link.get(_KEYS[link.tag][0], "")


def _name_in(link: Element) -> str:
    return re.split(r"[/\\]", url_in(link) or link.get(_KEYS[link.tag][1], ""))[-1]


def names_in(link: Element) -> set[str]:
    """Other programs than ELAN do write percent signs."""
    return {_name_in(link), unquote(_name_in(link))}


def new_link(tag: str, file: Path, folder: Path, kind: str | None = None) -> Element:
    """For a project in `folder`. Without a MIME type, the file is a video."""
    if kind is None:
        kind = mimetypes.guess_type(file.name)[0]
        kind = kind if kind in ("video/mp4", "video/mpeg", "video/quicktime") else "video/*"
    link = Element(tag, {_KEYS[tag][0]: _url(file), "MIME_TYPE": kind})
    _set_relative(link, file, folder)
    return link


def _url(file: Path) -> str:
    return url_of(Path(os.path.abspath(file)))


def _set_relative(link: Element, file: Path, folder: Path) -> None:
    key = _KEYS[link.tag][1]
    try:
        relative = Path(os.path.relpath(file, folder)).as_posix()
    except ValueError:  # There is no way from one Windows drive to another.
        link.attrib.pop(key, None)
    else:
        link.set(key, relative if relative.startswith("../") else f"./{relative}")


def targets_of(header: Element, folder: Path) -> dict[Element, Path]:
    """Where the links of a project in `folder` lead, as far as that can be told.

    The relative URL comes first, since in a copied folder the other still leads to the original.
    """
    targets = {}
    for link in (link for link in header if link.tag in _KEYS):
        relative = _relative_path(link.get(_KEYS[link.tag][1], ""), folder)
        places = relative, _absolute_path(url_in(link)), folder / _name_in(link)
        if target := next((path for path in places if path and os.path.isfile(path)), relative):
            targets[link] = target
    return targets


def _relative_path(url: str, folder: Path) -> Path | None:
    """EAF 2.6 and 2.7 have file:/./a.wav or file://./a.wav, where later ones have ./a.wav."""
    url = url.replace("\\", "/")
    if not url or re.match(r"file:(//(?!\.\.?/)|/[A-Za-z]:)|(?!file:)\w+:", url):
        return None
    return folder / re.sub("^file:/*", "", url)


def _absolute_path(url: str) -> Path | None:
    path = Path(re.sub(r"^file:(/+(?=[A-Za-z]:)|//(?=/))?", "", url))
    return path if path.is_absolute() else None


def relink(targets: dict[Element, Path], folder: Path) -> dict[str, str]:
    """Make links work from `folder`. Gives the new absolute URLs by the old."""
    moved = {}
    for link, target in targets.items():
        _set_relative(link, target, folder)
        if os.path.isfile(target):
            moved[url_in(link)] = _url(target)
            link.set(_KEYS[link.tag][0], _url(target))
    return moved


def follow_moves(root: Element, moved: dict[str, str]) -> None:
    """ELAN matches these references with links by their exact text."""
    for element in root.iter():
        for key in {"EXTRACTED_FROM", "ASSOCIATED_WITH", "source-url"} & set(element.attrib):
            element.set(key, moved.get(element.attrib[key], element.attrib[key]))


def media_for(header: Element, folder: Path, recording: Path, is_found: bool) -> list[Element]:
    """The media that may be the recording: itself, or else those with its name or its stem.

    A recording that was not found is taken to be one of the project's videos.
    """
    media, targets = header.findall(MEDIA), targets_of(header, folder)
    videos = [link for link in media if not is_sound(link)]
    stems = [m for m in media if recording.stem in {PurePosixPath(n).stem for n in names_in(m)}]
    choices = (
        [link for link in media if link in targets and is_same_file(targets[link], recording)],
        [link for link in media if recording.name in names_in(link)],
        [link for link in stems if link in videos],
        [] if is_found else videos,
        stems,
    )
    return next(filter(None, choices), [])


def is_sound(link: Element) -> bool:
    return link.get("MIME_TYPE", "").startswith("audio")


def is_same_file(a: Path, b: Path) -> bool:
    return os.path.isfile(a) and os.path.isfile(b) and a.samefile(b)


def time_origin(media: list[Element]) -> int:
    """The millisecond of these media at which the project's time begins."""
    stated = (link.get("TIME_ORIGIN", "") for link in media)
    origins = {int(text) if re.fullmatch(r"-?\d{1,15}", text) else 0 for text in stated}
    if len(origins) > 1:
        raise KinesicError(
            "the project's videos begin at different times: pass the tracked one as --recording"
        )
    return origins.pop() if origins else 0
