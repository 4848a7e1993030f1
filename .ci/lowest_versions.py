"""Print our requirements, and those of the extras named, pinned to their lower bounds."""

import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = [line for extra in sys.argv[1:] for line in project["optional-dependencies"][extra]]
for requirement in project["dependencies"] + extras:
    print(requirement.replace(">=", "==", 1))
