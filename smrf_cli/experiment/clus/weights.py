"""What each target counts in the splits."""

import math
from typing import Any

from smrf_cli.experiment.clus.data import DataSection
from smrf_cli.experiment.clus.settings_file import Setting

W0 = 0.75  # Clus's default
_PARENTS = {
    "ExpSumParentWeight": "sum",
    "ExpAvgParentWeight": "mean",
    "ExpMinParentWeight": "min",
    "ExpMaxParentWeight": "max",
    "NoWeight": None,
}


def weight_keys(data: DataSection) -> dict[str, Any]:
    if "hierarchical" in data.target_kinds:
        return _of_classes(data)
    return {} if "timeseries" in data.target_kinds else _of_columns(data)


def _of_classes(data: DataSection) -> dict[str, Any]:
    parents = data.settings.take("Hierarchical", "WType").choice(_PARENTS, "ExpSumParentWeight")
    setting = data.settings.take("Hierarchical", "WParam")
    if parents is None:
        return {"w0": 1, "parent_weights": "mean"}
    if setting.number(W0, most=1) == 0:
        raise setting.error("only the top classes would count. Give a number above 0.")
    return {"w0": setting.number(W0), "parent_weights": parents}


def _of_columns(data: DataSection) -> dict[str, Any]:
    weights = data.settings.take("Attributes", "Weights")
    further = data.settings.take("Attributes", "ClusteringWeights")
    keys: dict[str, Any] = {}
    factors = []
    if weights and weights.word != "normalize":
        factors.append(_by_column(data, weights))
        if data.settings.peek("Data", "NormalizeData").word != "numeric":
            keys["scale_targets"] = False
    if "=" in further.text:
        data.settings.pass_over(further, "weights by the kind of column serve Clus's rules only")
    elif further and further.word != "normalize":
        factors.append(_by_column(data, further))
    products = {name: math.prod(each[name] for each in factors) for name in data.roles.clustering}
    if products and not any(products.values()):
        raise (further or weights).error("no column would count in the splits. Give some a weight above 0.")
    if len(set(products.values())) == 1:
        return keys
    if data.roles.clustering != data.roles.targets:
        data.settings.pass_over(further or weights, "only targets can be weighted, and Clustering names other columns")
        return keys
    return keys | {"target_weights": {name: weight for name, weight in products.items() if weight != 1}}


def _by_column(data: DataSection, setting: Setting) -> dict[str, float]:
    numbers = setting.numbers()
    if len(numbers) == 1:
        return dict.fromkeys(data.attributes, numbers[0])
    if len(numbers) != len(data.attributes):
        raise setting.error(f"there are {len(numbers)} weights for {len(data.attributes)} columns. Give each one.")
    return dict(zip(data.attributes, numbers, strict=True))
