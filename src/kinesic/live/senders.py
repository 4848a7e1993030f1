"""Sending live results on: JSON lines, OSC, and opentrack's packets."""

import json
import re
import socket
import struct
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import OscMessageBuilder

from kinesic.core.channels import HEAD, Points, Rotation
from kinesic.core.errors import KinesicError
from kinesic.core.series import Series, points_among, position_of
from kinesic.live.pose import Pose
from kinesic.live.watch import LiveAttention

VERSION = 1
MOST_BUNDLE_BYTES = 4096
"""macOS sends no datagram of over 9,216 bytes, and receivers often take less."""
_BUNDLE_HEADER_BYTES, _SIZE_BYTES = 16, 4


@dataclass(frozen=True)
class Result:
    frame: int
    time: float
    people: Sequence[Pose]
    attention: LiveAttention | None


class Sender(Protocol):
    def send(self, result: Result) -> None: ...


def _rows(series: Series) -> np.ndarray:
    """For each of the channel's column groups, its values and then its confidence."""
    cells = series.channel.to_cells(series.values[None])[0]
    return np.column_stack([cells, np.ravel(series.confidence)]).astype(float).round(3)


def _points(pose: Pose) -> dict[str, list[float] | None]:
    return {
        name: None if np.isnan(row[0]) else row.tolist()
        for channel, series in points_among(pose.series.values())
        for name, row in zip(channel.skeleton.names, _rows(series), strict=True)
    }


def _json_fields(pose: Pose) -> dict[str, Any]:
    """A list for each point, and a number for each column of the other channels."""
    fields: dict[str, Any] = {"person": pose.person} | _points(pose)
    for series in pose.series.values():
        if not isinstance(series.channel, Points):
            (group,), (row,) = series.channel.column_groups(), _rows(series).tolist()
            # A shared confidence comes after the last channel that has it.
            fields.pop(group.confidence, None)
            for name, value in zip((*group.values, group.confidence), row, strict=True):
                fields[name] = None if np.isnan(value) else value
    return fields


def _osc_messages(pose: Pose) -> dict[str, list[float]]:
    """One for each point or other channel that is seen. A position goes with its rotation."""
    messages = {name: values for name, values in _points(pose).items() if values}
    for name, series in pose.series.items():
        if series.is_seen and not isinstance(series.channel, Points):
            messages[name] = _rows(series)[0].tolist()
    for name, series in pose.series.items():
        if series.is_seen and isinstance(series.channel, Rotation):
            messages[name][:0] = position_of(series, pose.series).astype(float).round(3).tolist()
            messages.pop(f"{name}_position", None)
    return messages


class JsonLines:
    def send(self, result: Result) -> None:
        line: dict[str, Any] = {
            "version": VERSION,
            "frame": result.frame,
            "time": round(result.time, 6),
        }
        line["people"] = list(map(_json_fields, result.people))
        if result.attention:
            line["attention"] = result.attention.zone
            line["events"] = [
                {"event": name, "start": round(start, 3), "duration": round(duration, 3)}
                for name, start, duration in result.attention.events
            ]
        print(json.dumps(line), flush=True)


class _Datagrams:
    def __init__(self, address: str) -> None:
        match = re.fullmatch(r"(?:\[?(.+?)\]?:)?(\d{1,5})", address)
        if not match or not 0 < int(match[2]) < 2**16:
            raise KinesicError(f"expected a port or HOST:PORT, not {address!r}")
        try:
            found = socket.getaddrinfo(match[1] or "127.0.0.1", match[2], type=socket.SOCK_DGRAM)
        except (OSError, UnicodeError) as error:
            raise KinesicError(f"cannot find the host {match[1]}") from error
        # Most receivers listen on IPv4 only.
        family, _, _, _, target = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        self._socket, self._target = socket.socket(family, socket.SOCK_DGRAM), target

    def _send(self, packet: bytes) -> None:
        with suppress(ConnectionError):
            self._socket.sendto(packet, self._target)

    def close(self) -> None:
        self._socket.close()


class Osc(_Datagrams):
    def send(self, result: Result) -> None:
        messages: dict[str, Any] = {"frame": [result.frame, float(result.time), len(result.people)]}
        for pose in result.people:
            messages |= {
                f"{pose.person}/{name}": values for name, values in _osc_messages(pose).items()
            }
        if result.attention:
            messages["attention"] = [result.attention.zone]
            messages |= {name: list(map(float, span)) for name, *span in result.attention.events}
        heading, *rest = (_osc_message(name, values) for name, values in messages.items())
        for contents in _bundled(heading, rest):
            bundle = OscBundleBuilder(IMMEDIATELY)
            for message in contents:
                bundle.add_content(message)
            self._send(bundle.build().dgram)


def _osc_message(name: str, values: Sequence[Any]) -> OscMessage:
    message = OscMessageBuilder(f"/kinesic/{name}")
    for value in values:
        message.add_arg(value)
    return message.build()


def _bundled(heading: OscMessage, messages: Sequence[OscMessage]) -> list[list[OscMessage]]:
    """The contents of as few bundles as hold the messages, each beginning with the heading."""
    room = MOST_BUNDLE_BYTES - _BUNDLE_HEADER_BYTES - _SIZE_BYTES - heading.size
    bundles, left = [[heading]], room
    for message in messages:
        if _SIZE_BYTES + message.size > left:
            bundles.append([heading])
            left = room
        bundles[-1].append(message)
        left -= _SIZE_BYTES + message.size
    return bundles


class Opentrack(_Datagrams):
    """Person 0, in centimetres. Its y is up."""

    def send(self, result: Result) -> None:
        for pose in result.people:
            if pose.person == 0 and (head := pose.series.get(HEAD.name)) and head.is_seen:
                position = np.nan_to_num(position_of(head, pose.series)) * (0.1, -0.1, 0.1)
                self._send(struct.pack("<6d", *position, *opentrack_angles(head.values)))


def opentrack_angles(rotation: np.ndarray) -> np.ndarray:
    """Yaw, pitch and roll for opentrack, which has R = Ry(yaw) Rx(-pitch) Rz(roll)."""
    r = rotation.astype(float)
    yaw, roll = np.arctan2(r[0, 2], r[2, 2]), np.arctan2(r[1, 0], r[1, 1])
    return np.degrees([yaw, np.arcsin(r[1, 2].clip(-1, 1)), roll])
