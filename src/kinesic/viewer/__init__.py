"""The local page for looking at tracks and correcting them."""
