"""The report of a reproduction: one HTML file that needs no other."""

import base64
import io
from html import escape
from importlib.resources import files
from string import Template

from kinesic.papers.study import Results, Study


def report_page(study: Study, results: Results) -> str:
    """The HTML of the report, with its figures embedded."""
    header, *lines = study.table(results)
    rows = [_line("th", header, False)]
    rows += [_line("td", line, row.is_main) for (row, _), line in zip(results, lines, strict=True)]
    figures = []
    for caption, figure in study.figures(results):
        figure.savefig(picture := io.BytesIO(), format="png")
        source = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
        figures.append(f'<h2>{escape(caption)}</h2><img alt="" src="{source}">')
    schedule = results[0][0].recipe.schedule
    scale = f"Scale: {study.settings.scale}, {schedule.steps:,} steps of {schedule.batch} examples."
    trunk = "" if study.settings.weights else " A ResNet-18 stands in for the ImageNet network."
    return Template(files(__package__).joinpath("page.html").read_text("utf-8")).substitute(
        title=escape(study.title),
        description=escape(f"{study.description()} {scale}{trunk}"),
        rows="\n".join(rows),
        figures="\n".join(figures),
    )


def _line(tag: str, cells: list[str], is_main: bool) -> str:
    start = '<tr class="main">' if is_main else "<tr>"
    return start + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
