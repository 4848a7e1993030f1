"""`kinesic annotate`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from kinesic.cli import options as shared
from kinesic.cli import study_options
from kinesic.core.errors import KinesicError

if TYPE_CHECKING:
    from kinesic.cli.inputs import Input
    from kinesic.jobs.study_files import Member


class Form(StrEnum):
    EAF = "eaf"
    TEXTGRID = "TextGrid"
    CSV = "csv"


def command(
    sources: study_options.Sources,
    output: Annotated[
        list[Path] | None,
        Option(
            "--output",
            "-o",
            help="An .eaf for ELAN, a .TextGrid for Praat, or a .csv of events. May be repeated. "
            "Default: the input's name with .eaf. For a study, a folder.",
        ),
    ] = None,
    format: Annotated[
        list[Form] | None,
        Option(
            case_sensitive=False, help="What goes in that folder. May be repeated. Default: eaf."
        ),
    ] = None,
    into: Annotated[
        Path | None,
        Option(
            help="Write a copy of this ELAN project, or of each in a folder, with our tiers added."
        ),
    ] = None,
    zones: shared.Zones = None,
    thresholds: study_options.Thresholds = None,
    hands: shared.Hands = None,
    face: shared.Face = None,
    sound: study_options.Sound = True,
    recording: shared.Recording = None,
    corrections: shared.Corrections = None,
    person: shared.Person = None,
    fps: shared.Fps = None,
    model: shared.Model = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Mark gestures, holds, handshapes, nods, blinks and more, for ELAN or Praat."""
    from kinesic.analysis.zones import Zones
    from kinesic.cli.analysing import ThresholdsRecord
    from kinesic.cli.annotating import SUFFIXES, Annotator
    from kinesic.cli.study import Study, mirrored, output_folder

    is_into_folder = bool(format or (output and output[0].is_dir()))
    study = Study(locals(), output or [], ("hands", "face"), is_whole=is_into_folder)
    projects = study.annotations([into], [".eaf"]) if into else {}
    if study.is_whole:
        folder = output_folder(output, SUFFIXES)
        # A table must not take the name of a file of tracks, nor a copy that of its project.
        marks = {Form.CSV: "-events", Form.EAF: "-kinesic" if into else ""}
        endings = [f"{marks.get(form, '')}.{form}" for form in format or [Form.EAF]]
        paths = [folder / f"{study.stem}{ending}" for ending in endings]
    else:
        name = f"{own[0].stem}-kinesic" if (own := projects.get(study.members[0])) else study.stem
        paths = list(dict.fromkeys(output or [Path(f"{name}.eaf")]))
    if into and not any(path.suffix.lower() == ".eaf" for path in paths):
        raise KinesicError("--into needs an output whose name ends in .eaf")
    record = ThresholdsRecord(thresholds, paths[0], overwrite)
    regions = Zones.read(zones) if zones else None
    annotator = Annotator(record.thresholds, regions, sound, overwrite, study.files)
    written: list[Path] = []

    def annotate(member: "Member", given: "Input") -> None:
        if into and member not in projects:
            raise KinesicError(f"no project in {into} is named like {given.source}")
        targets = [mirrored(folder, member, end) for end in endings] if study.is_whole else paths
        project = projects[member][0] if into else None
        written.extend(annotator.write(given, list(dict.fromkeys(targets)), project))

    study.each(annotate)
    study.finish([*([folder] if study.is_whole else written), *record.write()])
