"""Synthetic tables for each kind of target. docs/generated-data.md describes them."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

Task = Literal["regression", "classification", "multilabel", "mixed", "tree", "dag", "series"]
FACTORS = 3


class Generated(NamedTuple):
    rows: pd.DataFrame
    options: dict[str, object]  # the data keys that read it


def generate_table(
    task: Task, rows: int, features: int, informative: int, targets: int, noise: float, seed: int
) -> Generated:
    """Targets share a few hidden factors, which are non-linear in the `signal_` features and ignore `noise_`."""
    random = np.random.default_rng(seed)
    informative = min(informative, features)
    values = random.normal(size=(rows, features)).round(4)
    names = [f"signal_{i + 1}" for i in range(informative)] + [f"noise_{i + 1}" for i in range(features - informative)]
    frame = pd.DataFrame(values, columns=names).iloc[:, random.permutation(features)]
    signals = np.tanh(1.5 * values[:, :informative])
    terms = np.hstack([signals, 0.7 * signals * np.roll(signals, 1, axis=1)])
    loadings = random.choice([-1, 1], (2 * informative, FACTORS)) * random.uniform(0.5, 1, (2 * informative, FACTORS))
    factors = terms @ loadings

    def responses(count: int) -> np.ndarray:
        clean = factors @ random.normal(size=(FACTORS, count))
        return (clean - clean.mean(axis=0)) / (clean.std(axis=0) + 1e-12) + noise * random.normal(size=(rows, count))

    if task == "series":
        series = _series(np.digitize(values[:, 0], [-0.67, 0, 0.67]), targets, noise, random)
        return Generated(pd.concat([frame, pd.DataFrame(series.round(4)).add_prefix("t")], axis=1), {"series": "t*"})
    if task in ("tree", "dag"):
        frame = frame.assign(classes=_classes(responses(targets), task == "dag", random))
        return Generated(frame, {"hierarchy": {"column": "classes", "form": task}})
    made = {}
    for index, response in enumerate(responses(targets).T):
        if task == "multilabel":
            made[f"y{index + 1}"] = (response > random.uniform(0, 1)).astype(int)
        elif task == "classification" or (task == "mixed" and index % 2):
            made[f"y{index + 1}"] = np.array(["low", "middle", "high"])[np.digitize(response, [-0.45, 0.45])]
        else:
            made[f"y{index + 1}"] = (response * 10.0 ** (index % 3)).round(4)
    return Generated(pd.concat([frame, pd.DataFrame(made)], axis=1), {"targets": "y*"})


def _classes(responses: np.ndarray, dag: bool, random: np.random.Generator) -> list[str]:
    """Three children a class. A class holds where its parents do and its own response is high."""
    paths: list[list[str]] = []
    holds = responses > -0.1
    for index in range(responses.shape[1]):
        parents = [index // 3 - 1] if index >= 3 else []
        if dag and index >= 6 and random.random() < 0.4:
            parents.append(int(random.integers(parents[0])))
        holds[:, index] &= holds[:, parents].all(axis=1)
        paths.append([f"{paths[parent][0]}/c{index + 1}" for parent in parents] or [f"c{index + 1}"])
    return ["@".join(path for index in np.flatnonzero(row) for path in paths[index]) or "other" for row in holds]


def _series(groups: np.ndarray, length: int, noise: float, random: np.random.Generator) -> np.ndarray:
    """A peak, a dip, a step or two peaks, each at a random time."""
    time = np.linspace(0, 1, length) - random.uniform(0.3, 0.7, (len(groups), 1))
    peak, earlier, later = (np.exp(-(((time - shift) / 0.06) ** 2)) for shift in (0, -0.12, 0.12))
    shapes = np.stack([peak, -peak, 1 / (1 + np.exp(-time / 0.02)), earlier + later])
    return shapes[groups, np.arange(len(groups))] + 0.1 * noise * random.normal(size=time.shape)
