"""`python -m benchmarks.chart RESULTS.jsonl PICTURE.svg` draws the CSV job from results saved with --save."""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt

from benchmarks.harness import Result

source, picture = map(Path, sys.argv[1:])
results = [Result(**json.loads(line)) for line in source.read_text().splitlines()]
# Each peer took turns with rulelang in a run of its own, so only ratios can stand side by side.
times = {"rulelang": 1.0} | {each.peer: 1 / each.ratio for each in results if each.work == "orders, CSV"}
names = sorted(times, key=times.__getitem__, reverse=True)

plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "rulelang", "font.family": "sans-serif"}
figure, axes = plt.subplots(figsize=(7, 2.6), layout="constrained")
colours = ["#1f6feb" if name == "rulelang" else "#afb8c1" for name in names]
axes.bar_label(axes.barh(names, [times[name] for name in names], color=colours), fmt="%.1f×", padding=3)
axes.set_title(
    "Time for a million orders in CSV, relative to rulelang (shorter is faster)", loc="left", size=11
)
axes.spines[["top", "right", "bottom"]].set_visible(False)
axes.set_xticks([])
figure.savefig(picture, metadata={"Date": None, "Creator": None})
