"""The experiments of the two papers, as grids of recipes for the one trainer."""
