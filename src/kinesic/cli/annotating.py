"""Writing one recording's tiers and curves, for `kinesic annotate`."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from kinesic.analysis.event_table import event_columns
from kinesic.analysis.loudness import loudness_of
from kinesic.analysis.measures import analyses_of
from kinesic.analysis.thresholds import Thresholds
from kinesic.analysis.zones import Zones
from kinesic.annotations import elan
from kinesic.annotations.clock import media_offset_of
from kinesic.annotations.textgrid import write_textgrid
from kinesic.annotations.tiers import Tier, curves_in_slots, curves_of, loudness_curve, tiers_in
from kinesic.cli.inputs import Input
from kinesic.core.errors import KinesicError
from kinesic.io.atomic import atomic_output, check_output
from kinesic.io.table import write_table

SUFFIXES = (".eaf", ".textgrid", ".csv")


@dataclass(frozen=True)
class Annotator:
    thresholds: Thresholds
    zones: Zones | None
    reads_sound: bool
    overwrite: bool
    inputs: Sequence[Path]

    def write(self, given: Input, paths: Sequence[Path], into: Path | None) -> list[Path]:
        """Gives all the files that were written."""
        projects = [path for path in paths if path.suffix.lower() == ".eaf"]
        written = [*paths, *(file for path in projects for file in elan.companions(path, into))]
        if into:
            elan.read_project(into)
        for path in written:
            if path in paths and path.suffix.lower() not in SUFFIXES:
                raise KinesicError(f"cannot write {path}: end its name in .eaf, .TextGrid or .csv")
            check_output(path, self.overwrite, self.inputs)

        tracks, stated = given.tracks, Path(given.tracks.metadata.source)
        video = given.footage if given.footage and given.footage.is_file() else None
        offset = given.media_offset
        if into and given.recording is None and not given.is_depth:
            video = elan.linked_video(into, stated)
            offset = offset or (media_offset_of(video) if video else 0)
        tiers, curves, end = list[Tier](), {}, 0.0
        for analysis in analyses_of(tracks, self.thresholds):
            tiers += [tier.later_by(offset) for tier in tiers_in(analysis, self.zones)]
            curves[analysis.motion.person] = curves_of(analysis) if projects else []
            end = max(end, analysis.motion.ends[-1] + offset)
            analysis.forget(motion_too=True)
        sound = video if projects and self.reads_sound else None
        loudness = loudness_of(sound, self.thresholds.loudness)
        shown = [
            *curves_in_slots(tracks, curves),
            *([loudness_curve(loudness, tracks)] if loudness else []),
        ]
        for path in projects:
            content = elan.Annotations(tiers, tracks.time + offset, shown)
            elan.write_project(path, content, video, stated, into, self.overwrite, given.files)
        for path in (path for path in paths if path not in projects):
            with atomic_output(path, self.overwrite) as partial:
                if path.suffix.lower() == ".csv":
                    events = sorted((e for t in tiers for e in t.events), key=attrgetter("start"))
                    write_table(partial, event_columns(events))
                else:
                    write_textgrid(partial, tiers, end)
        if projects and video is None and into is None:
            why = "ELAN cannot play depth" if given.is_depth else "pass --recording"
            given.tell(f"No video is linked: {why}")
        return written
