"""Scoring recordings in BIWI's layout from start to end."""

from typing import TYPE_CHECKING

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.datasets.biwi import BiwiRecording
from kinesic.evaluate.head_score import ANGLES, HeadScore, mean_of
from kinesic.evaluate.plots import new_figure, style
from kinesic.head.estimators import AnyHeadEstimator
from kinesic.head.track import HeadOptions, track
from kinesic.tracking.options import Options, Progress

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_UNRELATED_SECONDS = 0.5


def evaluate_heads(
    recordings: list[BiwiRecording],
    estimator: AnyHeadEstimator,
    accurate: bool = False,
    stills: bool = False,
    progress: Progress | None = None,
) -> HeadScore:
    truths, founds, numbers = [], [], []
    for number, labelled in enumerate(recordings):
        frames = labelled.frames()
        sparse = len(frames.times) < 2 or np.median(np.diff(frames.times)) > _UNRELATED_SECONDS
        options = Options(stills=stills or bool(sparse))
        tracks = track(
            [frames], estimator, options, HeadOptions(accurate=accurate and not sparse), progress
        )
        if tracks.damage:
            raise KinesicError(tracks.damage[0])
        truth = np.array([labelled.pose_for(file) for file in frames.files])
        found = np.tile(np.eye(4), (len(truth), 1, 1))
        found[:, :3, :3], found[:, :3, 3] = tracks.rotation[:, 0], tracks.position[:, 0]
        known = np.isfinite(truth).all(axis=(1, 2))
        truths.append(truth[known])
        founds.append(found[known])
        numbers.append(np.full(known.sum(), number))
    return HeadScore(*map(np.concatenate, (truths, founds, numbers)))


def head_table(score: HeadScore) -> str:
    rows = [("frames", f"{len(score.missed):,}"), ("missed", f"{score.missed.sum():,}")]
    rows += [(n, f"{mean_of(score.angle_errors[:, at]):.2f} deg") for at, n in enumerate(ANGLES)]
    rows += [
        ("geodesic", f"{mean_of(score.geodesic):.2f} deg"),
        ("less each recording's offset", f"{mean_of(score.geodesic_less_offset):.2f} deg"),
        ("position", f"{mean_of(score.distance):.1f} mm"),
        ("within 5 degrees", f"{100 * np.mean(score.geodesic <= 5):.1f}%"),
        ("within 10 degrees", f"{100 * np.mean(score.geodesic <= 10):.1f}%"),
        ("within 20 mm", f"{100 * np.mean(score.distance <= 20):.1f}%"),
    ]
    lines = [f"{name:<30}{value:>10}" for name, value in rows]
    lines.append(f"\n{'true yaw':<12}{'frames':>8}{'missed':>8}{'geodesic':>12}{'position':>12}")
    lines += [
        f"{f'{start} to {end}':<12}{frames.sum():>8,}{score.missed[frames].sum():>8,}"
        f"{mean_of(score.geodesic[frames]):>8.2f} deg{mean_of(score.distance[frames]):>9.1f} mm"
        for start, end, frames in score.by_yaw()
    ]
    return "\n".join(lines)


def head_plot(score: HeadScore) -> "Figure":
    figure = new_figure(12, 6.6)
    (signed, turned, by_yaw), (placed, turned_within, placed_within) = figure.subplots(2, 3)
    seen = ~score.missed
    for at, name in enumerate(ANGLES):
        errors = score.angle_errors[seen, at].clip(-15, 15)
        signed.hist(errors, np.linspace(-15, 15, 61), histtype="step", linewidth=1.5, label=name)
    signed.legend(frameon=False)
    style(signed, "Error by angle, degrees", "Frames")
    for histogram, curve, errors, most, label in (
        (turned, turned_within, score.geodesic, 20, "Geodesic error, degrees"),
        (placed, placed_within, score.distance, 40, "Position error, mm"),
    ):
        limits = np.linspace(0, most, 81)
        histogram.hist(errors[seen].clip(0, most), limits[::2])
        curve.plot(limits, [100 * np.mean(errors <= limit) for limit in limits], linewidth=2)
        curve.set(xlim=(0, most), ylim=(0, 100.5))
        style(histogram, label, "Frames")
        style(curve, label, "All frames within that error, %")
    ranges = score.by_yaw()
    means = [mean_of(score.geodesic[frames]) for _, _, frames in ranges]
    by_yaw.bar([(start + end) / 2 for start, end, _ in ranges], means, width=13)
    style(by_yaw, "True yaw, degrees", "Mean geodesic error, degrees")
    return figure
