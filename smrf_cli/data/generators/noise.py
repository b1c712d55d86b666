"""Wrong labels for generated scenes."""

import numpy as np
import pandas as pd


def flip_labels(objects: pd.DataFrame, share: float, random: np.random.Generator) -> pd.DataFrame:
    """That share of each class's graphs gets the other label, so balanced classes stay balanced."""
    labels = objects.groupby("graph", sort=False)["label"].first()
    flipped = labels.groupby(labels).sample(frac=share, random_state=random).index
    return objects.assign(label=objects["label"].mask(objects["graph"].isin(flipped), 1 - objects["label"]))
