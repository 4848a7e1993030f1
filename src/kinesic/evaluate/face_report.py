"""The table and the plot of a score of faces. They show whatever the set has labels for."""

from typing import TYPE_CHECKING

import numpy as np

from kinesic.core import face
from kinesic.evaluate.face_score import CLOSED_FROM, INNER_POINTS, FaceScore
from kinesic.evaluate.head_score import mean_of
from kinesic.evaluate.plots import new_figure, style

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FEATURES = {
    "jaw": face.JAW,
    "brows": [*face.RIGHT_BROW, *face.LEFT_BROW],
    "nose": [*face.NOSE_BRIDGE, *face.NOSTRILS],
    "eyes": [*face.RIGHT_EYE, *face.LEFT_EYE],
    "lips": [*face.OUTER_LIPS, *face.INNER_LIPS],
    "all but the jaw": INNER_POINTS,
}
_YAW_RANGES = ((0, 30), (30, 60), (60, 180))


def face_table(score: FaceScore) -> str:
    sections = [f"{len(score.labels):,} faces, {score.missed.sum():,} missed"]
    if not np.isnan(score.point_errors).all():
        sections.append(_points_table(score))
    if len(score.rotation_errors):
        sections.append(_rotation_table(score))
    eyes = _eyes(score).items()
    lines = [
        f"{name}: {100 * np.mean(closures >= CLOSED_FROM):.1f}% of {len(closures):,} "
        f"have a closure of {CLOSED_FROM} or more"
        for name, closures in eyes
    ]
    return "\n\n".join(filter(None, [*sections, "\n".join(lines)]))


def _points_table(score: FaceScore) -> str:
    lines = [f"{'points':<16}{'within 0.05':>13}{'within 0.1':>12}"]
    lines += [
        f"{name:<16}{score.points_within(0.05, points):>12.1f}%"
        f"{score.points_within(0.1, points):>11.1f}%"
        for name, points in _FEATURES.items()
    ]
    return "\n".join(lines)


def _rotation_table(score: FaceScore) -> str:
    errors, yaw = score.rotation_errors, np.abs(score.poses.true_angles[:, 0])
    rows = {f"{low} to {high}": (yaw >= low) & (yaw < high) for low, high in _YAW_RANGES}
    lines = [f"{'true yaw':<16}{'faces':>7}{'missed':>8}{'within 10 deg':>15}{'mean':>11}"]
    lines += [
        f"{name:<16}{own.sum():>7,}{np.isnan(errors[own]).sum():>8,}"
        f"{100 * np.mean(errors[own] <= 10):>14.1f}%{mean_of(errors[own]):>7.2f} deg"
        for name, own in (rows | {"all": yaw >= 0}).items()
        if own.any()
    ]
    with_offset = mean_of(score.poses.geodesic)
    lines.append(
        f"These are less the set's mean offset. With it, the mean is {with_offset:.2f} deg."
    )
    return "\n".join(lines)


def _eyes(score: FaceScore) -> dict[str, np.ndarray]:
    kinds = {"Closed eyes": score.closures_of_closed_eyes, "Open eyes": score.closures_of_open_eyes}
    return {name: closures for name, closures in kinds.items() if np.isfinite(closures).any()}


def face_plot(score: FaceScore) -> "Figure":
    has_points, has_angles = not np.isnan(score.point_errors).all(), len(score.rotation_errors) > 0
    eyes = _eyes(score)
    count = max(has_points + has_angles + bool(eyes), 1)
    figure = new_figure(5.2 * count, 4.2)
    panels = iter(figure.subplots(1, count, squeeze=False)[0])
    if has_points:
        axes, limits = next(panels), np.linspace(0, 0.15, 61)
        for name, points in _FEATURES.items():
            axes.plot(limits, [score.points_within(limit, points) for limit in limits], label=name)
        axes.set(xlim=(0, limits[-1]), ylim=(0, 100.5))
        axes.legend(loc="lower right", frameon=False)
        style(axes, "Error, in distances between the eyes' outer corners", "Points within it, %")
    if has_angles:
        axes, limits = next(panels), np.linspace(0, 25, 101)
        axes.plot(limits, [score.rotations_within(limit) for limit in limits], linewidth=2)
        axes.set(xlim=(0, limits[-1]), ylim=(0, 100.5))
        style(axes, "Geodesic error less the mean offset, degrees", "Faces within it, %")
    if eyes:
        axes = next(panels)
        for name, closures in eyes.items():
            axes.hist(closures[np.isfinite(closures)], np.linspace(0, 1, 21), alpha=0.7, label=name)
        axes.legend(frameon=False)
        style(axes, "Closure, as the mean of both eyes", "Faces")
    return figure
