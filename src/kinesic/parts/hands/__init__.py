"""The 21 points of each hand."""
