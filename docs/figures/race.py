"""Draws race.svg from the tables of benchmarks.md, and prints the README's summary of them.

Run it from anywhere, whenever a lead changes: python docs/figures/race.py [FILE].
"""

import re
import sys
from pathlib import Path
from statistics import geometric_mean

import matplotlib as mpl
from matplotlib.figure import Figure

HERE = Path(__file__).parent
# The sections to draw, and for each the README's name for it and its peer.
RACES = {
    "SVC": ("`SVC`", "the faster of scikit-learn and scikit-learn-intelex"),
    "Linear SVMs": ("Linear SVMs", "scikit-learn"),
    "Naive Bayes": ("Naive Bayes", "scikit-learn"),
}
STANDARD, OTHER, INK = "#0072B2", "#8FBBD9", "#333333"


def tables_of(section):
    """For each table in the section that has a column "Lead": every workload's lead in fitting, then in predicting."""
    page = (HERE.parent / "benchmarks.md").read_text(encoding="utf-8")
    text = page.split(f"\n## {section}\n")[1].split("\n## ")[0]
    for table in re.findall(r"(?:^\|.*\n)+", text, flags=re.MULTILINE):
        head, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
        if "Lead" in head:
            cells = {row[0]: row[head.index("Lead")] for row in rows if not row[0].startswith("Geometric mean")}
            yield {name: [float(lead) for lead in re.findall(r"([\d.]+)×", cell)] for name, cell in cells.items()}


def leads_of(tables, step):
    return {name: leads[step] for table in tables for name, leads in table.items() if step < len(leads)}


def rounded(lead):
    """A lead moves by a third between runs, so it keeps few digits: 1.3, 7, 12, 30."""
    return f"{round(lead, 1) if lead < 2 else round(lead) if lead < 15 else 5 * round(lead / 5):g}×"


def summary(section):
    """The README's rows: every workload of a section and, if its first table is only a part, that standard set."""
    name, peer = RACES[section]
    tables = list(tables_of(section))
    for which, chosen in {"all {}": tables, "the {} standard": tables[:1]}.items():
        if chosen is tables or len(tables) > 1:
            fit, predict = (leads_of(chosen, step).values() for step in (0, 1))
            cells = [
                f"{rounded(geometric_mean(leads))} ({rounded(min(leads))} to {rounded(max(leads))})" if leads else ""
                for leads in (fit, predict)
            ]
            yield f"| {name}, {which.format(len(fit))} workloads | {cells[0]} | {cells[1]} | {peer} |"


def draw():
    """A strip of dots for each race and step, with the slowest and the fastest workload named."""
    figure = Figure(figsize=(9, 3.9), layout="constrained", facecolor="white")
    ax, labels = figure.subplots(), []
    for section in RACES:
        tables = list(tables_of(section))
        for step, verb in enumerate(("fit", "predict")):
            if not (leads := leads_of(tables, step)):
                continue
            y, ranked = len(labels), sorted(leads, key=leads.get)
            labels.append(f"{section}, {verb}")
            # Neighbours take turns above and below the line, so that equal leads stay apart.
            heights = [y + 0.17 * (0, -1, 1)[rank % 3] * (len(ranked) > 6) for rank in range(len(ranked))]
            colours = [STANDARD if name in tables[0] else OTHER for name in ranked]
            ax.scatter([leads[name] for name in ranked], heights, s=48, c=colours, edgecolors="white", zorder=3)
            for rank, shift, side in ((0, -7, "right"), (-1, 7, "left")):
                name = ranked[rank]
                place = {"xytext": (shift, 0), "textcoords": "offset points", "ha": side, "va": "center"}
                patch = {"facecolor": "white", "edgecolor": "none", "pad": 1}
                ax.annotate(name.replace("`", ""), (leads[name], heights[rank]), fontsize=8.5, bbox=patch, **place)
    ticks = [1, 2, 5, 10, 20, 50, 100]
    ax.set(xscale="log", xlim=(0.55, 140), ylim=(len(labels) - 0.5, -0.5), xlabel="times as fast as the fastest peer")
    ax.set_xticks(ticks, [f"{tick}×" for tick in ticks])
    ax.set_yticks(range(len(labels)), labels)
    ax.tick_params(which="both", length=0)
    ax.minorticks_off()
    ax.grid(axis="x", color="#E4E4E4")
    ax.hlines([y + 0.5 for y in range(len(labels) - 1)], *ax.get_xlim(), color="#E4E4E4", linewidth=0.8)
    ax.axvline(1, color=INK, linewidth=1, zorder=2)
    ax.spines[:].set_visible(False)
    ax.set_title("Each dot is one workload, on two cores", loc="left", fontweight="bold")
    for colour, label in ((STANDARD, "standard"), (OTHER, "other")):
        ax.scatter([], [], s=48, c=colour, edgecolors="white", label=label)
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderaxespad=0, handletextpad=0)
    return figure


if __name__ == "__main__":
    # With a fixed salt and no date, the same tables give the same bytes.
    with mpl.rc_context({"svg.hashsalt": "race", "text.color": INK}):
        draw().savefig(sys.argv[1] if len(sys.argv) > 1 else HERE / "race.svg", metadata={"Date": None})
    print(*(row for section in RACES for row in summary(section)), sep="\n")
