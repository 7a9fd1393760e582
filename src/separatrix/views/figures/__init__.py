"""Figures. Each ``draw_`` function renders result data on the axes that it is given."""
