"""Files here or on S3. What lies on S3 is worked on as a local copy."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from kinesic.core.errors import KinesicError, needs_extra
from kinesic.io.atomic import atomic_output
from kinesic.jobs.stamps import digest_of, stamp_of


def location(text: str) -> Path:
    """A path, or an object that acts as one for an s3:// URL."""
    if not re.match(r"\w\w+://", text):
        return Path(text)
    if not text.startswith("s3://"):
        raise KinesicError(f"cannot open {text}: of URLs, only s3:// is supported")
    with needs_extra("s3"):
        import s3fs  # noqa: F401
        from upath import UPath
    return cast(Path, UPath(text, use_listings_cache=False))


def is_remote(path: Path) -> bool:
    return str(path).startswith("s3://")


def _file_system(path: Any) -> Any:
    return path.fs


@contextmanager
def remote_errors(path: Path) -> Iterator[None]:
    """Turns the many errors of the S3 libraries into one line."""
    try:
        yield
    except Exception as error:
        if not is_remote(path) or isinstance(error, KinesicError):
            raise
        raise OSError(f"cannot reach {path}: {type(error).__name__}: {error}") from error


def stamp(paths: list[Path]) -> str:
    if not is_remote(paths[0]):
        return stamp_of(paths)
    with remote_errors(paths[0]):
        found = [_file_system(path).info(str(path)) for path in paths]
    return digest_of([(info["size"], info.get("ETag")) for info in found])


def scratch_dir(*of: object) -> Path:
    """A private local folder, which is the same each time for the same things."""
    import getpass

    folder = Path(tempfile.gettempdir(), f"kinesic-{digest_of([getpass.getuser(), *map(str, of)])}")
    folder.mkdir(0o700, exist_ok=True)
    # chmod fails for anybody but the owner, which refuses a folder that somebody else made.
    folder.chmod(0o700)
    return folder


def fetch(source: Path, folder: Path, files_beside: Callable[[Path], list[Path]]) -> Path:
    """A copy in `folder`, unless an earlier try left one."""
    with remote_errors(source):
        if not source.is_file():
            raise KinesicError(f"{source} does not exist, or is not one file")
        files = [source, *files_beside(source)]
        (folder := folder / stamp(files)).mkdir(exist_ok=True)
        for file in files:
            if not (folder / file.name).exists():
                with atomic_output(folder / file.name, overwrite=True) as partial:
                    _file_system(file).get_file(str(file), str(partial))
    return folder / source.name


def check_target(target: Path, overwrite: bool, source: Path) -> None:
    with remote_errors(target):
        if target == source:
            raise KinesicError(f"{target} is an input, and is never replaced")
        if not overwrite and target.exists():
            raise KinesicError(f"{target} exists: pass --overwrite to replace it")


def publish(file: Path, target: Path) -> None:
    """An object on S3 appears whole or not at all."""
    if file.is_dir():
        raise KinesicError(f"cannot write {target}: only single files go to S3")
    with remote_errors(target):
        _file_system(target).put_file(str(file), str(target))


def write_bytes(target: Path, content: bytes) -> None:
    if is_remote(target):
        with remote_errors(target):
            target.write_bytes(content)
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        with atomic_output(target, overwrite=True) as partial:
            partial.write_bytes(content)


def discard(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
