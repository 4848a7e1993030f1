"""Writing XML whose bulk is made line by line: as a tree, hours of events take 400 MB."""

import re
import secrets
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element


class XmlWriter:
    def __init__(self) -> None:
        self._tag = f"lines-{secrets.token_hex(8)}"
        self._lines: list[Iterable[str]] = []

    def stand_in(self, lines: Iterable[str]) -> Element:
        """An element in whose place these lines of XML are written."""
        self._lines.append(lines)
        return Element(self._tag, index=str(len(self._lines) - 1))

    def write(self, path: Path, root: Element) -> None:
        ElementTree.indent(root, "    ")
        text = ElementTree.tostring(root, "UTF-8", xml_declaration=True).decode()
        with open(path, "w", encoding="utf-8", newline="") as file:
            # A bare carriage return in a value would be read back as a line feed.
            file.writelines(self._filled(text.replace("\r", "&#13;")))

    def _filled(self, text: str) -> Iterator[str]:
        done = 0
        for match in re.finditer(rf'(\n *)?<{self._tag} index="(\d+)" />', text):
            yield text[done : match.start()]
            indent, done = match[1] or "", match.end()
            yield from (indent + line for line in self._lines[int(match[2])])
        yield text[done:]
