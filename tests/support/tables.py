"""The tables of `kinesic measure`, without files."""

import pandas

from kinesic.analysis.event_table import event_blocks
from kinesic.analysis.frame_table import frame_blocks
from kinesic.analysis.measures import Analysis
from kinesic.analysis.motion import motions_in


def _joined(blocks):
    parts = [pandas.DataFrame({c.name: c.values for c in columns}) for columns in blocks]
    return pandas.concat(parts, ignore_index=True)


def frame_table(tracks):
    return _joined(frame_blocks(list(map(Analysis, motions_in(tracks)))))


def event_table(tracks):
    analyses = map(Analysis, motions_in(tracks))
    return _joined(block for one in analyses for block in event_blocks(one, one.events()))
