"""Where the page is served: the same each time for one input, so that a tab outlives a stop."""

import hmac
import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from kinesic.core.errors import KinesicError

HOST = "127.0.0.1"
_USUAL_PORTS = range(20_000, 32_000)
"""Below those that systems hand out by themselves, and above those that browsers refuse."""
_KEY_BYTES = 32


class Address(NamedTuple):
    listener: socket.socket
    secret: str

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.listener.getsockname()[1]}/{self.secret}/"


@contextmanager
def reserved_address(source: Path, port: int) -> Iterator[Address]:
    """Port 0 stands for this input's usual one, or any other if that is busy."""
    key, name = _users_key(), os.fsencode(source.resolve())
    secret, number = (hmac.digest(key, use + name, "sha256") for use in (b"secret", b"port"))
    try:
        usual = _USUAL_PORTS[int.from_bytes(number) % len(_USUAL_PORTS)]
        listener = socket.create_server((HOST, port or usual))
    except OSError as error:
        if port:
            why = "is busy, or not yours to use: give another --port, or none"
            raise KinesicError(f"port {port} {why}") from error
        listener = socket.create_server((HOST, 0))
    with listener:
        yield Address(listener, secret[:16].hex())


def _users_key() -> bytes:
    """Random bytes that only this user can read. If they cannot be kept, they serve this once."""
    key = secrets.token_bytes(_KEY_BYTES)
    with suppress(OSError, RuntimeError):
        state = os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA")
        file = Path(state or Path.home() / ".local/state") / "kinesic" / "viewer.key"
        if file.exists() and len(kept := file.read_bytes()) == _KEY_BYTES:
            return kept
        file.parent.mkdir(parents=True, exist_ok=True)
        with open(file, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as new:
            new.write(key)
    return key
