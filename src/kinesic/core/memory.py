"""Returning freed memory to the system."""

import ctypes
import platform

_IS_GLIBC = platform.libc_ver()[0] == "glibc"


def release_free_memory() -> None:
    """glibc keeps what a thread has freed for that thread alone, even once it has ended."""
    if _IS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)
