"""The likelihood families, a file each. A family holds sufficient statistics; smoothing them gives a likelihood."""
