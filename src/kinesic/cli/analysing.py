"""What the commands that find events share."""

from collections.abc import Sequence
from pathlib import Path

from kinesic.analysis.measures import Analysis
from kinesic.analysis.thresholds import Thresholds
from kinesic.annotations.coding import OwnTier
from kinesic.annotations.own import read_from_any
from kinesic.annotations.own_events import likeliest_person, named_person, times_of
from kinesic.cli.inputs import Input
from kinesic.core.errors import KinesicError
from kinesic.io.atomic import atomic_output, check_output


class ThresholdsRecord:
    """The file beside the results that says by which thresholds they were found.

    It is written if thresholds were set, or if an earlier run's would else be left to mislead.
    """

    def __init__(self, source: Path | None, result: Path, overwrite: bool) -> None:
        self.thresholds, self._overwrite = Thresholds.read(source), overwrite
        self._path = result.with_name(f"{result.stem}.thresholds.toml")
        self._is_due = source is not None
        if self._path.exists():
            is_source = source is not None and self._path.samefile(source)
            is_same = self._path.read_bytes() == self.thresholds.as_toml().encode()
            self._is_due = not (is_source or is_same)
            if self._is_due:
                check_output(self._path, overwrite)

    def write(self) -> list[Path]:
        if not self._is_due:
            return []
        with atomic_output(self._path, self._overwrite) as partial:
            partial.write_bytes(self.thresholds.as_toml().encode())
        return [self._path]


def own_tiers(given: Input, files: Sequence[Path], names: Sequence[str]) -> list[OwnTier]:
    """Read before any tracking, so that a wrong name costs no time."""
    if not files:
        raise KinesicError(f"no .eaf or .TextGrid is named like {given.source}")
    stated = Path(given.as_tracked.metadata.source) if given.is_saved else given.source
    return read_from_any(files, names, given.recording or stated)


def person_of(tier: OwnTier, analyses: Sequence[Analysis], given: Input) -> Analysis:
    """Whom a tier is about. Where that is a guess, the user is told."""
    named = [analysis for analysis in analyses if analysis.motion.person == named_person(tier)]
    if named or len(analyses) == 1 or not tier.annotations:
        return (named or analyses)[0]
    chosen = likeliest_person(analyses, *times_of(tier, given.media_offset))
    given.tell(
        f"The tier {tier.name} is taken to be about person {chosen.motion.person}, whose movements "
        "fit it best: pass --person for another"
    )
    return chosen
