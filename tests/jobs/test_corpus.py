"""Which recordings a batch takes, and what it calls them."""

import json
import shutil
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest
from support.clips import demo_pictures, encode
from support.commands import kinesic

from kinesic import KinesicError
from kinesic.io.globs import expanded
from kinesic.jobs.corpus import find_items
from kinesic.jobs.naming import names_of


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in ("a/1.mp4", "a/2.mp4", "a/.hidden.mp4", "b/3.mp4", "take [1]/4.mp4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    return tmp_path


def names(*given):
    return [item.name for item in find_items(given, "body", False, Path("out"))]


@pytest.mark.parametrize(
    "pattern", ["./a/*.mp4", "a//*.mp4", "b/../a/?.mp4", "a/**/*", "[a]", "{}/a/*.mp4"]
)
def test_a_glob_finds_its_files_however_it_is_spelled(folder, pattern):
    assert names(pattern.format(folder), "b") == ["a/1.mp4", "a/2.mp4", "b/3.mp4"]


def test_brackets_in_a_folder_are_its_name_and_no_glob_is_passed_over(folder):
    assert names("take [1]/*.mp4") == ["4.mp4"]
    with pytest.raises(KinesicError, match="matches no body recording"):
        names("a/*.mov", "b")


def test_arguments_are_expanded_as_by_a_shell(folder):
    given = ["label", "a/*.mp4", "take [1]", "none/*.mp4", "-o", "set"]
    assert expanded(given) == ["label", *(str(Path("a", f"{n}.mp4")) for n in "12"), *given[2:]]


@pytest.mark.parametrize(
    ("kind", "home", "expected"),
    [
        (
            PureWindowsPath,
            "C:/Users/me",
            {"C:/x/a.mp4": "C/a.mp4", "D:/x/a.mp4": "D/a.mp4", "//nas/v/a.mp4": "nas-v/a.mp4"},
        ),
        (PureWindowsPath, "C:/Users/me", {"D:/X/p/a.mp4": "p/a.mp4", "d:/x/q/a.mp4": "q/a.mp4"}),
        (PurePosixPath, "/home/me", {"/home/me/x/a.mp4": "home/a.mp4", "/data/b.mp4": "b.mp4"}),
    ],
)
def test_names_hold_no_drive_and_no_user(kind, home, expected):
    found = names_of({kind(path): kind(path).parent for path in expected}, {}, kind(home))
    assert found == {kind(path): name for path, name in expected.items()}


@pytest.mark.parametrize("version", [1, 2])
def test_a_longer_list_renames_nothing(folder, version):
    encode(folder / "a/1.mp4", demo_pictures()[:4])
    shutil.copy("a/1.mp4", "b/1.mp4")
    (listed := folder / "list.txt").write_text("a/1.mp4\n")
    kinesic("batch", "body", listed, "-o", "out")
    if version == 1:
        (entry,) = json.loads(Path("out/manifest.json").read_text())["files"]
        del entry["folder"]
        Path("out/manifest.json").write_text(json.dumps({"version": 1, "files": [entry]}))
    listed.write_text("a/1.mp4\nb/1.mp4\nb/3.mp4\nb/missing.mp4\n")
    result = kinesic("batch", "body", listed, "-o", folder / "out", "--workers", 1)
    assert "2 done, 2 failed (1 from before)" in result.stderr
    assert sorted(Path("out").rglob("*.csv")) == [Path("out/1.csv"), Path("out/b/1.csv")]
    for name in ("report.html", "manifest.json"):
        text = Path("out", name).read_text("utf-8")
        assert "3.mp4 is empty" in text
        assert folder.name not in text
