"""Returning freed memory to the system."""

import ctypes
import platform


def release_free_memory() -> None:
    """glibc keeps what a thread has freed for that thread alone, even once it has ended."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
