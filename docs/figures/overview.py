"""Draws overview.png, the first figure of figures.md. Run it from anywhere: python docs/figures/overview.py [FILE]."""

import sys
from pathlib import Path

from matplotlib import pyplot as plt

from separatrix import exact
from separatrix.kernels import FeatureMap
from separatrix.views import plot_boundary, plot_feature_space

points = [[0, 1], [1, 0], [1, 2], [0, 3], [2, 0], [2, 4], [3, 3], [4, 1], [4, 4]]
margin = exact.svm(points, [-1, -1, -1, -1, -1, 1, 1, 1, 1])
xor = exact.svm([[1, 1], [-1, -1], [1, -1], [-1, 1]], [1, 1, -1, -1], kernel=FeatureMap("x1, x1*x2"))

plt.rcParams.update({"axes.spines.top": False, "axes.spines.right": False})
figure, (left, *right) = plt.subplots(1, 3, figsize=(13.2, 5), layout="compressed")
plot_boundary(margin, ax=left)
plot_feature_space(xor, axes=right)
for ax, old, new in (
    (left, "Boundary", "Hard margin"),
    (right[0], "Original space", "XOR"),
    (right[1], "Feature", "XOR in feature"),
):
    title = ax.get_title(loc="left").replace(old, new)
    ax.set_title(title, loc="left", fontsize=11.5, fontweight="bold", pad=21.5)
figure.get_layout_engine().set(wspace=0.06)
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_suffix(".png"), dpi=120, bbox_inches="tight")
