"""ELAN's view settings for one project. It draws only the curves that they list."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement

_COUNT, _PANEL = "TimeSeriesViewer.NumberOfPanels", "TimeSeriesViewer.Panel-{}"
_MOST_PANELS = 2
"""More are too low to read."""


def new_preferences() -> Element:
    return Element("preferences", version="1.1")


def show_curves(preferences: Element, groups: Sequence[Sequence[str]]) -> None:
    """Give groups of track names the empty panels, or else add the first group to the last one."""
    count = _child(_child(preferences, "pref", key=_COUNT), "Int")
    shown = int(count.text) if count.text and count.text.strip().isdecimal() else 0
    empty = [
        number
        for number in range(1, _MOST_PANELS + 1)
        if preferences.find(f"prefList[@key='{_PANEL.format(number)}']/String") is None
    ]
    for number, names in zip(empty or [max(shown, _MOST_PANELS)], groups, strict=False):
        panel, shown = (
            _child(preferences, "prefList", key=_PANEL.format(number)),
            max(shown, number),
        )
        for name in names:
            SubElement(panel, "String").text = name
    count.text = str(max(shown, 1))


def _child(parent: Element, tag: str, **attributes: str) -> Element:
    found = (child for child in parent.iterfind(tag) if child.attrib == attributes)
    return SubElement(parent, tag, attributes) if (child := next(found, None)) is None else child
