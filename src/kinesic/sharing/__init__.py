"""Videos and pictures that can be shown to others. See docs/sharing.md."""

from kinesic.sharing.write import share

__all__ = ["share"]
