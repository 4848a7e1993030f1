"""kinesic's version, and the check of its files' versions."""

from kinesic.core.errors import KinesicError

__version__ = "0.1.0"


def check_version(found: int, newest: int, name: object) -> None:
    """Refuse the file called `name` if its format is newer than the newest that we read."""
    if found > newest:
        raise KinesicError(f"{name} comes from a newer kinesic: upgrade to use it")
