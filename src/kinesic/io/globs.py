"""Patterns such as `videos/**/*.mp4`, which a Windows shell or quotes leave to us."""

import glob
from pathlib import Path

from kinesic.core.errors import KinesicError


def is_pattern(path: Path) -> bool:
    """A file that exists is itself, whatever its name holds."""
    return glob.has_magic(str(path)) and not path.exists()


def matches_of(pattern: Path) -> tuple[Path, list[Path]]:
    """The folder where the pattern begins, and what it matches, but for hidden files."""
    top = pattern
    while is_pattern(top) and top.parent != top:
        top = top.parent
    try:
        found = list(top.glob("/".join(pattern.parts[len(top.parts) :])))
    except ValueError as error:
        raise KinesicError(f"{pattern} is no pattern: ** must stand for whole folders") from error
    return top, sorted(path for path in found if not path.name.startswith("."))


def expanded(arguments: list[str]) -> list[str]:
    """As a Unix shell would pass them. What matches nothing stays as it is."""
    result = []
    for argument in arguments:
        is_local = not argument.startswith("-") and "://" not in argument
        found = matches_of(Path(argument))[1] if is_local and is_pattern(Path(argument)) else []
        result += list(map(str, found)) or [argument]
    return result
