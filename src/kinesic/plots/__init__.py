"""Figures for papers. See docs/plots.md. They need the [plot] extra."""

from kinesic.core.errors import needs_extra

with needs_extra("plot"):
    from kinesic.plots.by_condition import measure
    from kinesic.plots.figure import save
    from kinesic.plots.heat_map import space
    from kinesic.plots.over_time import curves
    from kinesic.plots.trajectory import path

__all__ = ["curves", "measure", "path", "save", "space"]
