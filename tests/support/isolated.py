"""Ray, S3 and torchrun reach outwards by default, so their tests get only loopback."""

import functools
import os
import re
import socket
import subprocess
import sys

import pytest

from support.commands import needs

_INSIDE = "KINESIC_TEST_ISOLATED"
_ENVIRONMENT = {
    _INSIDE: "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


def isolated(test):
    """Run the test in a network namespace of its own. Its processes all end with it."""

    @functools.wraps(test)
    def run(**fixtures):
        if os.environ.get(_INSIDE):
            assert [name for _, name in socket.if_nameindex()] == ["lo"]
            return test(**fixtures)
        enter = [needs("unshare"), "--net", "--pid", "--mount-proc", "--kill-child"]
        enter += ["--map-root-user"] * bool(os.geteuid())
        if subprocess.run([*enter, needs("ip"), "link"], capture_output=True).returncode:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(
                "cannot make a network namespace"
            )
        own = f"{test.__code__.co_filename}::{test.__name__}"
        inner = [
            "sh",
            "-c",
            'ip link set lo up && "$@"',
            "sh",
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "-rs",
            own,
        ]
        kept = {
            k: v
            for k, v in os.environ.items()
            if not k.lower().endswith("_proxy") and k[:4] != "AWS_"
        }
        result = subprocess.run(
            enter + inner, env=kept | _ENVIRONMENT, capture_output=True, text=True, timeout=900
        )
        if skipped := re.search(r"^SKIPPED \[1\] \S+ (.*)", result.stdout, re.MULTILINE):
            pytest.skip(skipped[1])
        assert "1 passed" in result.stdout, result.stdout + result.stderr
        return None

    return run
