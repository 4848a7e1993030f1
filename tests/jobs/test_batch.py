import json
import os
import shutil
import signal
from pathlib import Path

import pytest
from support.clips import demo_pictures, encode
from support.commands import assert_refused, kinesic
from support.depth import sitter_frames, write_folder
from support.misbehave import misbehave

from kinesic.jobs.corpus import find_items
from kinesic.jobs.workers import Lost, Workers

ODD = "<b>=x & y#1"


@pytest.fixture
def corpus(tmp_path):
    (folder := tmp_path / "in" / "day 1").mkdir(parents=True)
    encode(folder / "a.mp4", demo_pictures()[:20])
    encode(folder / "a.MKV", demo_pictures()[30:40])
    encode(folder.parent / f"{ODD}.mp4", [0 * picture for picture in demo_pictures()[:10]])
    (folder / "broken.mov").write_text("not a video")
    (folder / "notes.doc").write_text("no recording")
    (folder / "._a.mp4").write_text("a Mac's litter")
    return folder.parent


def states(folder, name="manifest.json"):
    return {own["file"]: own["state"] for own in json.loads((folder / name).read_text())["files"]}


def test_a_corpus_is_mirrored_and_only_changes_are_done_again(corpus):
    out = corpus.parent / "out"
    first = kinesic("batch", "body", corpus, "-o", out)
    assert (first.returncode, "3 done, 1 failed\n" in first.stderr) == (1, True)
    assert states(out)["day 1/broken.mov"] == "failed"
    tables = sorted(path.relative_to(out).as_posix() for path in out.rglob("*.csv"))
    assert tables == [f"{ODD}.csv", "day 1/a.MKV.csv", "day 1/a.mp4.csv"]
    assert not list(out.rglob(".*"))
    kinesic("body", corpus / "day 1/a.mp4", "-o", corpus.parent / "alone.csv")
    assert (corpus.parent / "alone.csv").read_bytes() == (out / tables[2]).read_bytes()
    page = (out / "report.html").read_text()
    assert ODD not in page
    assert page.index("broken.mov") < page.index("&lt;b&gt;=x") < page.index("a.mp4")
    assert len(list(out.glob("thumbnails/*.jpg"))) == 3

    (corpus / "day 1/broken.mov").unlink()
    (corpus / "day 1/a.mp4").touch()
    assert "3 done (3 from before)" in kinesic("batch", "body", corpus, "-o", out).stderr
    shutil.copy(corpus / "day 1/a.MKV", corpus / "day 1/a.mp4")
    refused = kinesic("batch", "body", corpus, "-o", out)
    assert (refused.returncode, refused.stderr.count("--overwrite")) == (1, 1)
    assert "(2 from before)" in kinesic("batch", "body", corpus, "-o", out, "--overwrite").stderr
    assert (out / tables[1]).read_bytes() == (out / tables[2]).read_bytes()
    assert kinesic("batch", "body", corpus, "-o", out, "--raw").stderr.count("--overwrite") == 3


def test_a_pipe_is_refused_and_not_waited_on(corpus):
    os.mkfifo(corpus / "pipe.mp4")
    result = kinesic(
        "batch", "body", corpus / "pipe.mp4", corpus / "day 1/a.mp4", "-o", corpus / "out"
    )
    assert result.returncode == 1
    assert states(corpus / "out") == {"pipe.mp4": "failed", "day 1/a.mp4": "done"}


def test_shards_share_out_every_file_once(corpus):
    for number in range(2):
        kinesic(
            "batch", "body", corpus, "-o", corpus / "out", "--shard", f"{number}/2", "--workers", 1
        )
    done = [name for n in range(2) for name in states(corpus / "out", f"manifest-{n}-of-2.json")]
    assert sorted(done) == [f"{ODD}.mp4", "day 1/a.MKV", "day 1/a.mp4", "day 1/broken.mov"]
    assert_refused(kinesic("batch", "body", corpus, "-o", corpus / "out", "--shard", "2/2"), "I/N")


def test_globs_and_lists_name_the_same_files(corpus, monkeypatch):
    monkeypatch.chdir(corpus.parent)
    text = f'# chosen\r\n\r\n"day 1/a.mp4" \r\n{corpus / ODD}.mp4\r\nday 1/a.mp4\r\n'
    (corpus / "list.txt").write_text(text, encoding="utf-8-sig")
    for given in ("in/list.txt", "in/**/*.mp4", f"{corpus}/**/*.mp4"):
        items = find_items([given], "body", False, Path("out"))
        assert [item.stem for item in items] == [ODD, "day 1/a"]


def test_folders_of_depth_frames_are_recordings(tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("first", "second.take"):
        write_folder(tmp_path / "in" / name, sitter_frames()[:4])
    result = kinesic(
        "batch", "head", "in", "-o", "out", "--fps", 15, "--format", "npz", cwd=tmp_path
    )
    assert result.returncode == 0, result.stderr
    assert sorted(path.name for path in tmp_path.glob("out/*.npz")) == [
        "first.npz",
        "second.take.npz",
    ]


def test_a_crash_or_a_hang_costs_only_its_task():
    results = dict(
        Workers(misbehave, 2, timeout=4).run(["crash", "hang", "a", "b"], lambda _: None)
    )
    assert (results["a"], results["b"]) == ("A", "B")
    assert results["crash"] == Lost(f"it crashed its worker (exit code -{signal.SIGKILL:d})")
    assert results["hang"] == Lost("it made no progress for 4 s")
