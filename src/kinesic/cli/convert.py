"""`kinesic convert`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from kinesic.cli import options as shared
from kinesic.cli import study_options
from kinesic.core.errors import KinesicError

if TYPE_CHECKING:
    from kinesic.cli.inputs import Input
    from kinesic.jobs.study_files import Member


def command(
    sources: study_options.Sources,
    output: Annotated[
        list[Path] | None,
        Option(
            "--output",
            "-o",
            help="Its suffix chooses the format. May be repeated. For a study, a folder.",
        ),
    ] = None,
    format: shared.Format = None,
    size: Annotated[
        str | None, Option(metavar="WxH", help="Of the picture, for .pose without the recording.")
    ] = None,
    hands: shared.Hands = None,
    face: shared.Face = None,
    recording: shared.Recording = None,
    corrections: shared.Corrections = None,
    person: shared.Person = None,
    fps: shared.Fps = None,
    model: shared.Model = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Write tracks in another tool's format."""
    from kinesic.cli.study import Study, mirrored, output_folder
    from kinesic.cli.tracking import default_output
    from kinesic.results.formats import choose

    if not (output or format):
        raise KinesicError("say what to write, with -o or --format")
    if format and format.lower() not in choose.FORMATS:
        choose.format_named(format, ())
    is_file_format = format and choose.FORMATS[format.lower()].suffix
    is_into_folder = bool(is_file_format and output and output[0].is_dir())
    implied = choose.parts_implied(output or [], format)
    study = Study(locals(), output or [], implied, is_whole=is_into_folder)
    pixels = None if size is None else shared.size_from(size)
    folder = output_folder(output, choose.SUFFIXES) if study.is_whole else Path()
    if study.is_whole and not format:
        raise KinesicError("say what to write for each input, with --format")
    written = [folder] if study.is_whole else []

    def convert(member: "Member", given: "Input") -> None:
        if study.is_whole:
            ending = default_output("a", format, given.channels).name.removeprefix("a")
            paths = [mirrored(folder, member, ending)]
        else:
            paths = list(
                dict.fromkeys(output or [default_output(given.stem, format, given.channels)])
            )
            written.extend(paths)
        for path in paths:
            choose.checked_format(path, format, given.channels, overwrite, study.files)
        tracks = given.tracks.with_metadata(size=pixels) if pixels else given.sized_tracks()
        for path in paths:
            choose.write_tracks(tracks, path, format, overwrite, given.files)

    study.each(convert)
    study.finish(written)
