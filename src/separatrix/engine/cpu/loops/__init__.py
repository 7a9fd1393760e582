"""The compiled loops. They check no bounds: their callers pass consistent shapes."""
