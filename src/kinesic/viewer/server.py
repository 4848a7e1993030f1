"""The viewer's web server: on loopback only, and closed to other pages and other users.

Every address begins with a secret. No request names a file, so none but the page's own is served.
"""

import json
import logging
import mimetypes
import secrets
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from flask import Flask, Response, abort, jsonify, request
from waitress.server import create_server

from kinesic.core.errors import KinesicError
from kinesic.core.series import points_among
from kinesic.io.sound import SAMPLE_RATE
from kinesic.viewer.footage import SOUND_SECONDS, Footage
from kinesic.viewer.rows import describe_channels
from kinesic.viewer.session import Session

BLOCK = 128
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
def serve(
    session: Session, footage: Footage | None, port: int
) -> Iterator[tuple[str, Callable[[], None]]]:
    """Yield the page's address, and a function that serves it until it is interrupted."""
    secret = secrets.token_urlsafe(16)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    app = application(session, footage, secret)
    server: Any = create_server(app, host="127.0.0.1", port=port, threads=6)
    try:
        yield f"http://127.0.0.1:{server.effective_port}/{secret}/", server.run
    finally:
        server.close()


def application(session: Session, footage: Footage | None, secret: str) -> Flask:
    root, frames = f"/{secret}", len(session.tracks.time)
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
        return str(error), 409, {"Content-Type": "text/plain; charset=utf-8"}

    @app.get(f"{root}/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get(f"{root}/about")
    def about() -> Response:
        tracks = session.tracks
        description = {
            "name": session.name,
            "size": footage.size if footage else _extent(session),
            "people": tracks.people.tolist(),
            **describe_channels(tracks),
            "block": BLOCK,
            "hasFootage": footage is not None,
            "sound": {"rate": SAMPLE_RATE, "seconds": SOUND_SECONDS},
            "edits": len(session.outcome.applied),
            "file": session.files.target.name,
        }
        return _with_numbers(description, np.array([tracks.time, tracks.frame], "<f8"))

    @app.get(f"{root}/rows/<int:block>")
    def rows(block: int) -> Response:
        indices = range(frames)[block * BLOCK : (block + 1) * BLOCK]
        return jsonify(session.rows(indices, footage.camera if footage else None))

    @app.get(f"{root}/person/<int:person>")
    def analysis(person: int) -> Response:
        return _with_numbers(*session.analysis(person))

    @app.get(f"{root}/picture/<int:index>")
    def picture(index: int) -> Response:
        jpeg = footage.picture(index) if footage and index < frames else None
        return Response(jpeg, 200 if jpeg else 204, mimetype="image/jpeg")

    @app.get(f"{root}/sound/<int(max=1000000):piece>")
    def sound(piece: int) -> Response:
        return Response(footage.sound(piece) if footage else b"", mimetype=_BYTES)

    @app.post(f"{root}/<any(move, swap, undo):action>")
    def edit(action: str) -> Response:
        fields = request.get_json()
        try:
            if action == "move":
                xy = fields["xy"] and (float(fields["xy"][0]), float(fields["xy"][1]))
                person, index, joint = (int(fields[key]) for key in ("person", "index", "joint"))
                session.move(person, index, joint, xy or None)
            elif action == "swap":
                session.swap(*(int(fields[key]) for key in ("person", "first", "last")))
            else:
                session.undo()
        except (KeyError, IndexError, TypeError, ValueError, OverflowError):
            abort(400)
        return jsonify(edits=len(session.outcome.applied))

    return app


def _with_numbers(description: dict[str, Any], numbers: np.ndarray) -> Response:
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
