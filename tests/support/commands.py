import subprocess
import sys


def kinesic(*arguments, cwd=None):
    command = [sys.executable, "-m", "kinesic", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, timeout=600)


def assert_refused(result, *words):
    """One clear line, and the exit code of bad input."""
    assert result.returncode == 1, result.stderr
    assert len(result.stderr.splitlines()) == 1, result.stderr
    for word in words:
        assert word in result.stderr
