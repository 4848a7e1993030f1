"""Networks, recipes, the loop and export: the only package that imports torch."""
