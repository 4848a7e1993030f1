"""One page that tells which files of a batch to look at first."""

from collections import Counter
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from string import Template
from urllib.parse import quote

from kinesic.jobs.manifest import Entry


def report_page(entries: Sequence[Entry]) -> str:
    states = Counter(entry.state for entry in entries)
    seconds = sum(entry.figures.get("seconds", 0) for entry in entries)
    counts = ", ".join(f"{count:,} {state}" for state, count in states.most_common())
    ranked = sorted(entries, key=lambda entry: -entry.figures.get("doubtful", 2))
    page = Template(files(__package__).joinpath("report.html").read_text("utf-8"))
    summary = f"{counts} \N{MIDDLE DOT} {_clock(seconds)} of recordings"
    return page.substitute(summary=escape(summary), rows="\n".join(map(_row, ranked)))


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02d}:{rest:02d}"


def _row(entry: Entry) -> str:
    name, figures = escape(entry.file), entry.figures
    note = f'<p class="note"><b>{escape(entry.state)}</b> {escape(entry.message)}</p>'
    note = note if entry.message else ""
    if not figures:
        return f'<tr><td></td><td colspan="6">{name}{note}</td></tr>'
    doubtful = figures["doubtful"]
    cells = [
        f'<img loading="lazy" alt="" src="./{quote(entry.thumbnail, errors="replace")}">',
        f'<a href="./{quote(entry.output, errors="replace")}">{name}</a>{note}',
        f'<meter value="{doubtful:.3f}"></meter> {doubtful:.1%}',
        f"{figures['lost']:.1%}",
        _clock(figures["worst_at"]) if doubtful else "",
        f"{figures['people']:d}",
        _clock(figures["seconds"]),
    ]
    return "<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"
