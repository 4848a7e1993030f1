"""`kinesic eval` with `--tier`: one of our tiers against the user's own coding."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from kinesic.analysis.attention import ATTENTION_TIERS
from kinesic.analysis.gestures import GESTURES
from kinesic.analysis.hands import HAND_TIERS
from kinesic.analysis.measures import analyses_of
from kinesic.analysis.thresholds import Thresholds
from kinesic.annotations.coding import OwnTier
from kinesic.annotations.own_events import times_of
from kinesic.annotations.tiers import tiers_in
from kinesic.cli.analysing import own_tiers, person_of
from kinesic.cli.inputs import Input
from kinesic.cli.study import Study
from kinesic.cli.terminal import say
from kinesic.core.errors import KinesicError
from kinesic.evaluate.tier_score import TierScore, score_table
from kinesic.io.pairing import folded
from kinesic.jobs.study_files import Member

_FACE_TIERS = ("nods", "shakes", "tilts", "blinks", "brows", "mouth", *ATTENTION_TIERS)
_BODY_TIERS = (GESTURES, *HAND_TIERS, "rest", "doubtful")
_COVERING_SHARE = 0.98


def evaluate_tier(arguments: Mapping[str, Any]) -> None:
    """`arguments` are the command's `locals()`."""
    against = [folded(name).partition(":") for name in arguments["against"] or [GESTURES]]
    needed = {
        "face" if name in _FACE_TIERS else "hands"
        for name, _, _ in against
        if name not in _BODY_TIERS
    }
    if arguments.get("hand_model") or arguments.get("face_model"):
        raise KinesicError(
            "to score the events of your own hand or face model, track with it first"
        )
    study = Study({**arguments, "sources": [arguments["data"]]}, parts=sorted(needed))
    coded = study.annotations(arguments["annotations"] or [])
    thresholds, labels = Thresholds.read(arguments["thresholds"]), arguments["label"] or []
    scores: dict[str, TierScore] = {}
    labels_seen: set[str] = set()

    def score(member: Member, given: Input) -> None:
        (tier,) = own_tiers(
            given, coded.get(member, []), [arguments["tier"]] if arguments["tier"] else []
        )
        labels_seen.update(annotation.label for annotation in tier.annotations)
        tier = _with_labels(tier, labels)
        analyses = analyses_of(given.tracks, thresholds)
        analysis, time = person_of(tier, analyses, given), given.tracks.time
        ours = {own.name: own.events for own in tiers_in(analysis, None)}
        for name in (name for name, _, _ in against if name not in ours):
            raise KinesicError(f"there is no tier {name!r} to score: choose from {', '.join(ours)}")
        found = [
            (event.start, event.end)
            for name, _, label in against
            for event in ours[name]
            if label in ("", event.label)
        ]
        spans = np.column_stack(times_of(tier, given.media_offset))
        end = max(analysis.motion.ends[-1], time[-1])
        scores[member.name] = TierScore.of(spans, np.array(found), time[0], end)

    study.each(score)
    listed = ", ".join(sorted(labels_seen)[:10])
    for label in (own for own in labels if folded(own) not in map(folded, labels_seen)):
        raise KinesicError(f"no annotation has the label {label!r}: they have {listed}")
    print(score_table(scores))
    seconds = np.sum([own.seconds for own in scores.values()], axis=(0, 2))
    if not labels and seconds[1] > _COVERING_SHARE * seconds.sum():
        say(f"The annotations cover all the time: choose among {listed} with --label")
    study.finish([])


def _with_labels(tier: OwnTier, labels: list[str]) -> OwnTier:
    wanted = set(map(folded, labels))
    kept = [own for own in tier.annotations if not wanted or folded(own.label) in wanted]
    return replace(tier, annotations=kept)
