"""The viewer's web server: on loopback only, and closed to other pages and other users.

Every address begins with a secret. No request names a file, so none but the page's own is served.
"""

import json
import logging
import mimetypes
import secrets
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from flask import Flask, Response, abort, jsonify, request
from waitress.server import create_server

from kinesic.core.errors import KinesicError
from kinesic.core.series import points_among
from kinesic.io.sound import SAMPLE_RATE
from kinesic.viewer.address import Address
from kinesic.viewer.curves import SPEED, curve_groups
from kinesic.viewer.footage import LONGEST_SIDE_PIXELS, SOUND_SECONDS
from kinesic.viewer.rows import describe_channels, rows_json
from kinesic.viewer.session import Revision, Session
from kinesic.viewer.wording import in_words

BLOCK = 64
_ACTIONS = {
    "move": ("person", "index", "joint", "xy"),
    "empty": ("person", "joint", "first", "last", "part"),
    "bridge": ("person", "joint", "first", "last"),
    "follow": ("person", "joint", "index", "back", "end"),
    "swap": ("person", "first", "last", "joint"),
    "merge": ("person", "other", "first", "last"),
    "split": ("person", "first", "last"),
    "exchange": ("person", "other", "first", "last"),
    "delete": ("person", "first", "last"),
    "undo": (),
    "redo": (),
}
"""The methods of a session that the page may call, with their arguments."""
_ELSEWHERE = "This is not the address of this kinesic view. Open the one that it has printed."
_TEXT = {"Content-Type": "text/plain; charset=utf-8"}
_BYTES = "application/octet-stream"
_PAGE_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@contextmanager
def serve(session: Session, address: Address) -> Iterator[Callable[[], None]]:
    """Yield a function that serves the page until it is interrupted."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    # While the browser starts and loads the page.
    threading.Thread(target=_work_ahead, args=[session.revision], daemon=True).start()
    app = application(session, address.secret)
    server: Any = create_server(app, sockets=[address.listener], threads=12)
    try:
        yield server.run
    finally:
        server.close()


def _work_ahead(revision: Revision) -> None:
    # The page asks for the same, and is then told what is wrong.
    with suppress(KinesicError):
        revision.analysis.curves(int(revision.outcome.tracks.people[0]), SPEED)


def application(session: Session, secret: str) -> Flask:
    root, frames, footage = f"/{secret}", len(session.tracks.time), session.footage
    run = secrets.token_hex(6)
    # Python takes these from Windows' registry, where any program may have changed them.
    for suffix, media_type in _PAGE_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app = Flask(__name__, static_folder="page", static_url_path=f"{root}/page")
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=10_000)

    @app.before_request
    def refuse_other_pages() -> None:
        if request.headers.get("Origin", request.host_url[:-1]) != request.host_url[:-1]:
            abort(403)

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(KinesicError)
    @app.errorhandler(OSError)
    def explain(error: Exception) -> tuple[str, int, dict[str, str]]:
        return str(error), 409, _TEXT

    @app.errorhandler(404)
    def point_to_the_address(_: Exception) -> tuple[str, int, dict[str, str]]:
        return _ELSEWHERE, 404, _TEXT

    @app.get(f"{root}/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get(f"{root}/about")
    def about() -> Response:
        tracks = session.tracks
        description = {
            "name": session.name,
            "size": footage.size if footage else _extent(session),
            **describe_channels(tracks),
            "groups": list(curve_groups(tracks)),
            "attentive": sorted(session.zones.attentive),
            "block": BLOCK,
            "hasFootage": footage is not None,
            "isReduced": footage is not None and max(footage.size) > LONGEST_SIDE_PIXELS,
            "sound": {"rate": SAMPLE_RATE, "seconds": SOUND_SECONDS},
            "file": session.files.target.name,
            "saved": _saved(session.revision, run),
        }
        return _with_numbers(description, np.array([tracks.time, tracks.frame], "<f8"))

    @app.get(f"{root}/saved")
    def saved() -> Response:
        session.catch_up()
        return jsonify(_saved(session.revision, run))

    @app.get(f"{root}/rows/<int:block>")
    def rows(block: int) -> Response:
        indices = range(frames)[block * BLOCK : (block + 1) * BLOCK]
        return jsonify(rows_json(session.tracks, indices, footage.camera if footage else None))

    @app.get(f"{root}/curves/<int:person>/<group>")
    def curves(person: int, group: str) -> Response:
        if group not in curve_groups(session.tracks):
            abort(400)
        return _with_numbers(*session.revision.analysis.curves(person, group))

    @app.get(f"{root}/tiers/<int:person>")
    def tiers(person: int) -> Response:
        return jsonify(list(session.revision.analysis.tiers(person).items()))

    @app.get(f"{root}/loudness")
    def loudness() -> Response:
        values = footage.loudness() if footage else np.zeros(0)
        return Response(values.astype("<f4").tobytes(), mimetype=_BYTES)

    @app.get(f"{root}/picture/<int:index>")
    def picture(index: int) -> Response:
        is_whole = "whole" in request.args
        jpeg = footage.picture(index, is_whole) if footage and index < frames else None
        return Response(jpeg, 200 if jpeg else 204, mimetype="image/jpeg")

    @app.get(f"{root}/sound/<int(max=1000000):piece>")
    def sound(piece: int) -> Response:
        return Response(footage.sound(piece) if footage else b"", mimetype=_BYTES)

    @app.post(f"{root}/<any({', '.join(_ACTIONS)}):action>")
    def edit(action: str) -> Response:
        fields = request.get_json()
        try:
            revision = str(fields["revision"])
            arguments = [_argument(action, name, fields[name], frames) for name in _ACTIONS[action]]
        except (LookupError, TypeError, ValueError, OverflowError):
            abort(400)
        with session.editing(revision):
            done = getattr(session, action)(*arguments)
            return jsonify(vars(done) | {"saved": _saved(session.revision, run)})

    return app


def _argument(action: str, name: str, value: Any, frames: int) -> Any:
    if name == "xy":
        return float(value[0]), float(value[1])
    if name in ("part", "back"):
        return bool(value)
    if value is None and (name == "end" or (action, name) == ("swap", "joint")):
        return None
    if not 0 <= int(value) < (2**31 if name in ("person", "other", "joint") else frames):
        raise ValueError(f"{name} is out of range")
    return int(value)


def _saved(revision: Revision, run: str) -> dict[str, Any]:
    """All that a tab must know to be in step. `run` tells it that we were started again."""
    return {
        "run": run,
        "revision": revision.id,
        "people": revision.outcome.tracks.people.tolist(),
        "edits": len(revision.outcome.applied),
        "undo": revision.undoable and in_words(revision.undoable),
        "redo": revision.redoable and in_words(revision.redoable),
    }


def _with_numbers(description: object, numbers: np.ndarray) -> Response:
    """The length of some JSON, that JSON, and raw numbers: an hour of curves is slow as text."""
    text = json.dumps(description).encode()
    return Response(struct.pack("<I", len(text)) + text + numbers.tobytes(), mimetype=_BYTES)


def _extent(session: Session) -> tuple[int, int]:
    if min(session.tracks.metadata.size):
        return session.tracks.metadata.size
    points = points_among(session.tracks.series.values())
    xy = points[0][1].values[..., :2] if points else np.zeros((1, 1, 2))
    width, height = 1.1 * np.nanmax(xy, axis=(0, 1), initial=200)
    return round(width), round(height)
