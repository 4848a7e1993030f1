from kinesic.analysis.zones import Zones
from kinesic.cli.inputs import Input
from kinesic.viewer.edit_files import EditFiles
from kinesic.viewer.session import Session


def view(source, recording=None):
    """What `kinesic view` edits, without its page."""
    given = Input(source, recording)
    files = EditFiles(source, given.as_tracked.metadata, given.recording, None)
    return Session(source.name, given.as_tracked, files, Zones.read(None))
