import os
import shutil
import subprocess
import sys

import pytest


def kinesic(*arguments, cwd=None, module="kinesic"):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, timeout=600)


def assert_refused(result, *words):
    """One clear line, and the exit code of bad input."""
    assert result.returncode == 1, result.stderr
    assert len(result.stderr.splitlines()) == 1, result.stderr
    for word in words:
        assert word in result.stderr


def start(*arguments, module="kinesic", **options):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def needs(program):
    """The path of an outside program. Without it a test skips, except in CI."""
    if (path := shutil.which(program)) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not on the PATH")
    return path
