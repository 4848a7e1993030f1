"""How far a finger is bent, from bones that a network may have placed badly."""

import math

import numpy as np

_LENGTHS = np.array([[0.94], [1.08], [1.0], [0.77]], np.float32)
"""From the index to the little finger, in palm lengths."""
_PROXIMAL, _MIDDLE, _DISTAL = 0.47, 0.28, 0.25
"""Shares of a finger's length."""
_DIP_SHARE_OF_PIP, _MOST_PIP = 0.6, math.radians(125)
_USUAL_CHORD, _RANGE = math.radians(75), (math.radians(-45), math.radians(300))
_WHOLE_BONE_SHARE = 0.85
_FULL_TRUST_RADIANS, _NO_TRUST_RADIANS = math.radians(70), math.radians(140)
"""How far the last bone may point from where the tip suggests."""


def flexion_of(bones: np.ndarray) -> np.ndarray:
    """The sum of each finger's three joint angles in radians, which is how far its last bone turns.

    That bone's direction is exact for exact points, and unlike a sum of angles between bones it is
    not inflated by noise. But a network that is unsure shrinks the bone, until it points anywhere.
    Then the place of the tip decides.

    Args:
        bones: (4 fingers, 3, hands), as complex numbers in palm lengths: the real part is along
            the straight finger, and the imaginary part out of the palm.
    """
    rough, last = _from_tip(bones), bones[:, -1]
    correction = _wrapped(np.angle(last) - rough)
    length = np.abs(last) / (_WHOLE_BONE_SHARE * _DISTAL * _LENGTHS)
    agreement = (_NO_TRUST_RADIANS - np.abs(correction)) / (_NO_TRUST_RADIANS - _FULL_TRUST_RADIANS)
    trust = length.clip(0, 1) ** 4 * agreement.clip(0, 1)
    return (rough + trust * correction).clip(*_RANGE)


def _from_tip(bones: np.ndarray) -> np.ndarray:
    """For a finger whose two outer joints bend together, as they mostly do."""
    pip = np.linspace(_MOST_PIP, 0, 30)
    outer = (1 + _DIP_SHARE_OF_PIP) * pip
    chords = _PROXIMAL + _MIDDLE * np.exp(1j * pip) + _DISTAL * np.exp(1j * outer)
    chord = bones.sum(axis=1)
    reach = np.abs(chord) / np.maximum(np.abs(bones).sum(axis=1), _LENGTHS)
    beyond_chord = np.interp(reach, np.abs(chords), outer - np.angle(chords)).astype(reach.dtype)
    return _USUAL_CHORD + _wrapped(np.angle(chord) - _USUAL_CHORD) + beyond_chord


def _wrapped(radians: np.ndarray) -> np.ndarray:
    return radians - math.tau * np.round(radians / math.tau)
