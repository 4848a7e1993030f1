"""MATLAB's struct arrays, in which the older data sets come."""

from pathlib import Path
from typing import Any

from kinesic.core.errors import needs_extra


def read_structs(path: Path, variable: str) -> list[dict[str, Any]]:
    with needs_extra("eval"):
        from scipy.io import loadmat
    structs = loadmat(path, simplify_cells=True)[variable]
    return [structs] if isinstance(structs, dict) else list(structs)
