"""The user's own tiers, from an ELAN project or a TextGrid."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from kinesic.annotations.coding import Annotation, OwnTier
from kinesic.annotations.read_elan import Project
from kinesic.annotations.read_textgrid import read_textgrid
from kinesic.core.errors import KinesicError
from kinesic.io.pairing import folded

_MOST_LISTED = 20


class MissingTierError(KinesicError):
    """A file does not have the tier that was asked for."""


def read_tiers(path: Path, names: Sequence[str], recording: Path | None) -> list[OwnTier]:
    """With no `names`, the only tier that has annotations. `recording` decides ELAN's offset."""
    if path.suffix.lower() == ".eaf":
        project = Project(path)
        return [project.tier(name, recording) for name in _chosen(names, project.annotations, path)]
    if path.suffix.lower() != ".textgrid":
        raise KinesicError(f"{path} holds no annotations: expected .eaf or .TextGrid")
    tiers = read_textgrid(path)
    chosen = _chosen(names, {tier.name: tier.annotations for tier in tiers}, path)
    found = [tier for name in chosen for tier in tiers if tier.name == name]
    if len(found) > len(chosen):
        raise KinesicError(f"{path} has two tiers of the name that is asked for: rename one")
    return found


def read_from_any(
    paths: Sequence[Path], names: Sequence[str], recording: Path | None
) -> list[OwnTier]:
    """Each tier from the first of these files that has it."""

    def first_with(name: Sequence[str]) -> list[OwnTier]:
        errors = []
        for path in paths:
            try:
                return read_tiers(path, name, recording)
            except MissingTierError as error:
                errors.append(error)
        raise errors[0]

    if len(paths) == 1 or not names:
        return first_with(names)
    return [tier for name in dict.fromkeys(names) for tier in first_with([name])]


def _chosen(names: Sequence[str], tiers: Mapping[str, list[Annotation]], path: Path) -> list[str]:
    listed = ", ".join(list(tiers)[:_MOST_LISTED]) + (", ..." if len(tiers) > _MOST_LISTED else "")
    listed = f"it has {listed or 'none'}"
    if not names:
        coded = [name for name, annotations in tiers.items() if annotations]
        if len(coded) != 1:
            raise MissingTierError(f"say which tier of {path} to use, with --tier: {listed}")
        return coded
    chosen = []
    for name in names:
        alike = [name] if name in tiers else [t for t in tiers if folded(t) == folded(name)]
        if len(alike) != 1:
            raise MissingTierError(f"{path} has no tier {name!r}: {listed}")
        chosen += alike
    return list(dict.fromkeys(chosen))
