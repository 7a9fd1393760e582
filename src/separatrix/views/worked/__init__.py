"""Worked solutions: each is built once as a format-neutral document, which the renderers walk."""
