"""How one file names another: so that both can be moved together, and nobody's name is in it."""

import os
from collections.abc import Iterable
from pathlib import Path

_HOME = "~/"
_FOLDERS_OF_HOMES = {"home", "users"}


def link_to(target: Path, folder: Path) -> str:
    """The relative path from a folder, with `/`. Failing that from `~`, or else only the name."""
    target, home = Path(os.path.abspath(target)), home_folder()
    way = _way(target, folder)
    private = _FOLDERS_OF_HOMES | {home.name.casefold()} if home else _FOLDERS_OF_HOMES
    if way and not private.intersection(part.casefold() for part in way.parts[:-1]):
        return f"./{way.as_posix()}" if way.parts[:1] == ("~",) else way.as_posix()
    if way and ".." not in way.parts and not (home and home.is_relative_to(folder.resolve())):
        return way.as_posix()
    if home and target.is_relative_to(home):
        return _HOME + target.relative_to(home).as_posix()
    return target.name


def follow_link(link: str, folder: Path) -> Path:
    if link.startswith(_HOME) and (home := home_folder()):
        return home / link[len(_HOME) :]
    return Path(os.path.normpath(folder.resolve() / link))


def without_folders(message: str, paths: Iterable[Path]) -> str:
    """A message with the folders that lead to these files taken out of its paths."""
    folders = {above for path in paths for own in (path, path.absolute()) for above in own.parents}
    for folder in sorted(folders, key=lambda folder: -len(str(folder))):
        if folder.is_absolute() and folder.name:
            # An OSError quotes its path, which doubles Windows' backslashes.
            for text in (f"{folder}{os.sep}", f"{folder}{os.sep}".replace("\\", "\\\\")):
                message = message.replace(text, "")
    return message


def home_folder() -> Path | None:
    home = Path(os.path.expanduser("~"))
    return home if home.is_absolute() and home.name else None


def _way(target: Path, folder: Path) -> Path | None:
    real = target.parent.resolve() / target.name
    try:
        way = Path(os.path.relpath(target, folder))
        # Out of a linked folder, ".." leads elsewhere than it seems to.
        reached = Path(os.path.normpath(folder.resolve() / way))
        is_right = reached.parent.resolve() / reached.name == real
        return way if is_right else Path(os.path.relpath(real, folder.resolve()))
    except ValueError:  # On another drive.
        return None
