"""The geometry behind the figures: a classifier in two coordinates, as numbers that are ready to draw."""
