import pytest

from kinesic import KinesicError
from kinesic.io.atomic import atomic_output


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_output(path, True) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.csv", "old")]


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    path = tmp_path / "a.csv"
    with pytest.raises(KinesicError, match="--overwrite"), atomic_output(path, False) as partial:
        partial.write_text("ours")
        path.write_text("theirs")
    assert path.read_text() == "theirs"


def test_an_input_is_not_replaced_under_another_name(tmp_path):
    source = tmp_path / "a.mp4"
    source.write_text("video")
    (tmp_path / "link.mp4").symlink_to(source)
    with (
        pytest.raises(KinesicError, match="input"),
        atomic_output(source, True, [tmp_path / "link.mp4"]),
    ):
        pass
