"""Pictures of generated data."""

import pandas as pd
from matplotlib.figure import Figure

SHOWN = 5  # of each label


def draw_scenes(objects: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(2 * SHOWN, 4.4), layout="constrained")
    for row, (label, word) in enumerate([(1, "positive"), (0, "negative")]):
        names = objects.loc[objects["label"] == label, "graph"].unique()[:SHOWN]
        for column, name in enumerate(names, 1):
            scene = objects[objects["graph"] == name]
            axes = figure.add_subplot(2, SHOWN, row * SHOWN + column, aspect="equal")
            colors = scene[["color_r", "color_g", "color_b"]].to_numpy()
            axes.scatter(scene["position_x"], scene["position_y"], 110, colors, edgecolors="0.2", linewidths=0.5)
            axes.set(title=f"{name}: {word}", xlim=(-0.06, 1.06), ylim=(-0.06, 1.06), xticks=[], yticks=[])
            axes.spines[:].set_visible(True)
    return figure
