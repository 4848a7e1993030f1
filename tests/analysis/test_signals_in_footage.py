"""Real people, through the real networks."""

import subprocess

import pandas
import pytest
from support.commands import kinesic, needs

pytestmark = pytest.mark.slow


def test_the_speaker_at_the_microphone_nods(shared, tmp_path):
    result = kinesic("annotate", shared / "cases/microphone.mp4", "-o", "a.csv", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    events = pandas.read_csv(tmp_path / "a.csv")
    (nod,) = events.query("tier in ('nods', 'shakes')").itertuples()
    assert nod.label == "nod"
    assert min(nod.end, 3.5) - max(nod.start, 2.5) > 0.5
    assert nod.duration < 1.75


def test_a_mirrored_signer_has_the_same_handshapes(shared, tmp_path):
    tables = []
    for name, filter_, flags in (("plain", "null", []), ("selfie", "hflip", ["--mirrored"])):
        source = ["-i", shared / "video/val/intel04.mkv", "-vf", filter_, "-frames:v", "75"]
        encoding = ["-an", "-crf", "12", "-preset", "ultrafast", tmp_path / f"{name}.mp4"]
        subprocess.run([needs("ffmpeg"), "-v", "error", *source, *encoding], check=True)
        kinesic("body", f"{name}.mp4", "--hands", *flags, "-o", f"{name}.csv", cwd=tmp_path)
        assert kinesic("measure", f"{name}.csv", cwd=tmp_path).returncode == 0
        tables.append(pandas.read_csv(tmp_path / f"{name}-measures.csv"))
    # The two runs crop differently, and these hands are often edge-on. A wrong side is far worse.
    differences = (tables[0].select_dtypes(float) - tables[1].select_dtypes(float)).abs().median()
    assert differences.filter(regex="_flexion$").mean(skipna=False) < 30
    assert differences.filter(regex="(palm|fingers)_[xyz]$").max(skipna=False) < 0.35
