"""Compare runs' headline figures with results/reference/, or store them there."""

import sys
from pathlib import Path

import click
import pandas as pd

from smrf_cli.evaluation.metrics import METRICS

RESULTS = Path("results")
KEYS = ["dataset", "model", "trees", "metric"]
# One seed gives one result on one machine. These allow for a processor or a library that rounds
# differently, and so takes another turn in a search.
TOLERANCES = {"auc": 0.015, "accuracy": 0.03, "questions": 0.6, "trisc": 0.15, "rrmse": 0.01, "pooled_ap": 0.01}


def read_scores(path: Path) -> pd.DataFrame:
    scores = pd.read_csv(path, dtype={"fold": str, "trees": "Int64"})
    return scores[(scores["fold"] == "all") & scores["metric"].isin(METRICS)]


def headline(name: str) -> pd.DataFrame:
    return read_scores(RESULTS / name / "scores.csv")


def departures(scores: pd.DataFrame, reference: pd.DataFrame) -> pd.DataFrame:
    """The figures that moved too far, or that only one side has."""
    both = scores.merge(reference, "outer", KEYS, suffixes=("", "_reference"))
    both = both[both["metric"].isin(TOLERANCES)]
    close = (both["value"] - both["value_reference"]).abs() <= both["metric"].map(TOLERANCES)
    return both.loc[~close, [*KEYS, "value", "value_reference"]]


@click.command()
@click.argument("action", type=click.Choice(["check", "update"]))
@click.argument("names", nargs=-1, required=True)
def main(action: str, names: tuple[str, ...]) -> None:
    failed = False
    for name in names:
        path = RESULTS / "reference" / f"{name}.csv"
        if action == "update":
            headline(name).to_csv(path, index=False, float_format="%.5g")
            continue
        moved = departures(headline(name), read_scores(path))
        click.echo(f"{name}: agrees with {path}" if moved.empty else f"{name} has moved:\n{moved.to_string()}")
        if not moved.empty:
            failed = True
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
