"""Features through the command line, on the tutorial's survey, each against the imports that it cannot do without."""

from functools import cache, partial

import pandas as pd
import yaml

from benchmarks.commands import FOLDER, afresh, against_imports, smrf
from benchmarks.features import molecules
from benchmarks.measure import THREADS

SITES = {"path": "survey/sites.csv", "key": "site", "target_file": "survey/species.csv"}
WORKBOOK = {"path": "survey/sites.xlsx", "key": "site", "target_file": "survey/species.xlsx"}
MOLECULES = {"path": "molecules.csv", "smiles": "smiles", "targets": "activity"}
SPECS = {  # their data and their model
    "rules": (SITES, {"kind": "rules"}),
    "boosting": (SITES, {"kind": "boosting"}),
    "tree": (SITES, {"kind": "pct"}),
    "workbooks": (WORKBOOK, {"kind": "pct"}),
    "clusters": ({"path": "survey/sites.csv", "key": "site", "targets": []}, {"kind": "pct"}),
    "unlabelled": (SITES, {"kind": "random_forest", "labelled_rows": 50, "supervision": 0.5}),
    "patterns": (MOLECULES, {"kind": "rules"}),
    "molecules": (MOLECULES, {"kind": "smrf_forest"}),
    "amounts": (SITES | {"coordinates": ["x", "y"]}, {"kind": "random_forest"}),
    "presence": (SITES | {"target_file": "survey/presence.csv"}, {"kind": "random_forest"}),
}
READING = "pandas, numba"
DRAWING = "pandas, numba, matplotlib.figure"
ON_GRID = "models/data/model.smrf survey/grid.csv"
COMMANDS = {  # their words and their imports
    "train rules": ("train rules.yaml", DRAWING),
    "train boosting": ("train boosting.yaml", DRAWING),
    "train a sized tree": ("train tree.yaml", DRAWING),
    "train on two joined workbooks": ("train workbooks.yaml", DRAWING),
    "train a clustering tree": ("train clusters.yaml", DRAWING),
    "train a semi-supervised forest": ("train unlabelled.yaml", DRAWING),
    "train rules on patterns, 1,000 molecules": ("train patterns.yaml", f"{DRAWING}, rdkit.Chem"),
    "train smrf_forest, 1,000 molecules": ("train molecules.yaml", f"{DRAWING}, rdkit.Chem"),
    "cv in regions": ("cv amounts.yaml", DRAWING),
    "predict intervals": (f"predict amounts/{ON_GRID} --interval 0.9 --out grid.csv", READING),
    "predict decisions": (f"predict presence/{ON_GRID} --decide --out grid.csv", READING),
    "predict a map": (f"predict amounts/{ON_GRID} --interval 0.9 --out grid.csv --map map.png", DRAWING),
    "explain a grid": (f"explain amounts/{ON_GRID} --target pine --out reasons.csv", READING),
    "explain 1 row in a picture": (f"explain amounts/{ON_GRID} --rows 2500 --target pine --out why.png", DRAWING),
    "report a trained forest": ("report amounts", "pandas, matplotlib.figure"),
}


@cache
def write_inputs():
    smrf("generate", "survey", "--out", ".")
    sites, species = (pd.read_csv(FOLDER / f"survey/{name}.csv", index_col="site") for name in ("sites", "species"))
    sites.to_excel(FOLDER / "survey/sites.xlsx")
    species.to_excel(FOLDER / "survey/species.xlsx")
    (species > species.median()).astype(int).to_csv(FOLDER / "survey/presence.csv")
    smiles, activity = molecules(1000)
    pd.DataFrame({"smiles": smiles, "activity": activity}).to_csv(FOLDER / "molecules.csv", index=False)
    for name, (data, model) in SPECS.items():
        (FOLDER / f"{name}.yaml").write_text(yaml.safe_dump({"data": {"data": data}, "models": {"model": model}}))
    for name in ("amounts", "presence"):
        smrf("train", f"{name}.yaml", "--out", name, "--jobs", THREADS)


def command(words, imports):
    write_inputs()
    verb, *arguments = words.split()
    if verb in ("train", "cv"):
        return against_imports(partial(afresh, verb, *arguments), imports)
    jobs = [] if verb == "report" else ["--jobs", THREADS]
    return against_imports(partial(smrf, verb, *arguments, *jobs), imports)


CASES = {f"command: {name}": partial(command, *each) for name, each in COMMANDS.items()}
