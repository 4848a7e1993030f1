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
from pythonosc.osc_message_builder import OscMessageBuilder

from kinesic.core.errors import KinesicError
from kinesic.core.skeleton import JOINTS
from kinesic.live.trackers import BodyPose, HeadPose
from kinesic.live.watch import Attention

VERSION = 1
_HEAD_FIELDS = ("x", "y", "z", "yaw", "pitch", "roll", "confidence")


@dataclass(frozen=True)
class Result:
    frame: int
    time: float
    people: Sequence[BodyPose | HeadPose]
    attention: Attention | None


class Sender(Protocol):
    def send(self, result: Result) -> None: ...


def _joints(pose: BodyPose) -> dict[str, list[float] | None]:
    rows = np.column_stack([pose.xy, pose.confidence]).astype(float).round(3)
    return {
        name: None if np.isnan(row[0]) else row.tolist()
        for name, row in zip(JOINTS, rows, strict=True)
    }


def _head(pose: HeadPose) -> dict[str, float]:
    values = np.array([*pose.position, *pose.angles, pose.confidence], float).round(3)
    return dict(zip(_HEAD_FIELDS, values.tolist(), strict=True))


class JsonLines:
    def send(self, result: Result) -> None:
        line: dict[str, Any] = {
            "version": VERSION,
            "frame": result.frame,
            "time": round(result.time, 6),
        }
        line["people"] = [
            {"person": pose.person} | (_joints(pose) if isinstance(pose, BodyPose) else _head(pose))
            for pose in result.people
        ]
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
        family, _, _, _, target = min(found, key=lambda own: own[0] != socket.AF_INET)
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
            own = (
                _joints(pose)
                if isinstance(pose, BodyPose)
                else {"head": list(_head(pose).values())}
            )
            messages |= {f"{pose.person}/{name}": values for name, values in own.items() if values}
        if result.attention:
            messages["attention"] = [result.attention.zone]
            messages |= {name: list(map(float, span)) for name, *span in result.attention.events}
        bundle = OscBundleBuilder(IMMEDIATELY)
        for name, values in messages.items():
            message = OscMessageBuilder(f"/kinesic/{name}")
            for value in values:
                message.add_arg(value)
            bundle.add_content(message.build())
        self._send(bundle.build().dgram)


class Opentrack(_Datagrams):
    """Person 0, in centimetres. Its y is up, and so is its pitch."""

    def send(self, result: Result) -> None:
        for pose in result.people:
            if pose.person == 0 and isinstance(pose, HeadPose):
                place, angles = pose.position * (0.1, -0.1, 0.1), pose.angles * (1, -1, 1)
                self._send(struct.pack("<6d", *place, *angles))
