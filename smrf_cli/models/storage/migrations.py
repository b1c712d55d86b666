"""Bringing the content of older model files up to the present format. No other module knows of older formats.

Format 1 named the estimator and its parameters. It kept a forest's arrays as the kernels of the time laid them out,
under the number of their member, and the rest of what a member had found as `extras` and plain facts.
"""

from typing import Any

import numpy as np

from smrf_cli.models.registry import estimator_kinds, settings_type
from smrf_cli.models.storage.forests import stored_nodes

Arrays = dict[str, np.ndarray]
Document = dict[str, Any]


def migrate(document: Document, arrays: Arrays) -> Document:
    """The same model, which predicts what it always did."""
    return _from_format_1(document, arrays) if document["format"] == 1 else document


def _from_format_1(document: Document, arrays: Arrays) -> Document:
    parameters, fitted = document["parameters"], document["fitted"]
    settings = settings_type(estimator_kinds()[document["estimator"]]).of_parameters(parameters).model_dump()
    estimator = {"name": document["estimator"], "parameters": parameters}
    seed = parameters["random_state"] or 0
    if "members" in fitted:
        model = _table_model(settings, fitted, arrays, parameters["distance"])
        estimator |= {key: fitted[key] for key in ("named", "flat", "classes")}
        if isinstance(parameters.get("hierarchy"), str):  # a `Hierarchy` was written as its repr
            parameters["hierarchy"] = fitted["targets"]["hierarchy"]
    else:
        model = _graph_model(settings, fitted, arrays, seed)
    reads = "tables" if "members" in fitted else "graphs"
    return {
        "format": 2,
        "kind": settings["kind"],
        "reads": reads,
        "model": model | {"seed": seed},
        "estimator": estimator,
    }


def _table_model(settings: Document, fitted: Document, arrays: Arrays, distance: str | None) -> Document:
    targets = fitted["targets"]
    widths = {name: len(targets["levels"].get(name, "1")) for name in targets["names"]}
    numeric_first = sorted(zip(targets["names"], targets["kinds"], strict=True), key=lambda pair: pair[1] != "numeric")
    member_widths = [widths[name] for name, _ in numeric_first] if settings["per_target"] else [sum(widths.values())]
    members = []
    for number, (facts, width) in enumerate(zip(fitted["members"], member_widths, strict=True)):
        own = _under(f"{number}/", arrays)
        extras = _under("extras/", own)
        if settings["kind"] == "auto_forest":
            predictor = _blend(own, extras)
        elif targets["series"]:
            series = {"series": arrays["series"], "distance": distance or "dtw"}
            predictor = {"form": "medoids", "trees": _forest(own, 1), "structures": series}
            predictor["row_leaves"] = extras.get("row_leaves")
        else:
            predictor = {"form": "means", "trees": _forest(own, width)}
        members.append({"predictor": predictor, **_found(facts, extras)})
    features = {"names": fitted["features"], "levels": fitted["levels"], "types": {}}
    model = {"settings": settings, "features": features, "targets": targets, "reading": fitted["reading"]}
    if "oob" in fitted["members"][0]:
        model["out_of_bag_metrics"] = fitted["members"][0]["oob"]
    return model | {"members": members}


def _found(facts: Document, extras: Arrays) -> Document:
    found: Document = {key: facts[key] for key in ("f_test", "heuristics", "choices") if key in facts}
    if "distances" in extras:
        found["distances"] = extras["distances"]
    if "rise" in extras:
        found["permutation"] = {
            "importance": extras["rise"],
            "standard_error": extras["rise_error"],
            "by_target": extras.get("rise_by_target"),
        }
    return found


def _forest(arrays: Arrays, width: int) -> Document:
    return {
        **stored_nodes(arrays, arrays["subsets"], arrays["starts"]),
        "leaf_cover": arrays["sizes"],
        "leaf_values": _rows("leaves/", arrays),
        "width": width,
    }


def _rows(prefix: str, arrays: Arrays) -> Document:
    rows = _under(prefix, arrays)
    counts = np.diff(rows.pop("starts"))
    return {"form": "rows", "counts": counts, **rows}


def _blend(arrays: Arrays, extras: Arrays) -> Document:
    """Format 1 knew no outliers, and sharpened votes as if all rows weighed the same."""
    rows = len(extras["outputs/dense"])
    votes = [
        {"first_tree": first, "end_tree": end, "power": power, "part": "residuals" if on_trend else "outputs"}
        for first, end, power, on_trend in extras["votes"].tolist()
    ]
    blend = {
        "trees": _forest(arrays, rows),
        "projection": _projection(extras),
        "outputs": _rows("outputs/", extras),
        "residuals": _rows("residuals/", extras),
        **{name: extras[name] for name in ("means", "units", "shares")},
        "excess": np.zeros((0, 0)),
        "weights": np.ones(rows),
        "votes": votes,
    }
    return {"form": "blended", "blend": blend}


def _projection(arrays: Arrays) -> Document:
    projection = _under("projection/", arrays)
    open_fences = np.repeat([[-np.inf], [-np.inf], [np.inf], [np.inf]], len(projection["columns"]), axis=1)
    return projection | {"fences": open_fences}


def _graph_model(settings: Document, fitted: Document, arrays: Arrays, seed: int) -> Document:
    model = {
        "settings": settings,
        **{key: fitted[key] for key in ("classes", "positive", "reading", "priors")},
        "graph_schema": fitted["schema"],
        "typical_objects": arrays["typical"],
    }
    if settings["kind"] == "smrf_tree":
        return model | {"trees": {each["class"]: each["root"] for each in fitted["trees"]}, "trisc": fitted["trisc"]}
    of_forest, of_kernel, of_trees = fitted["slopes"]
    viewpoint: Document = {"traits": [], "link_traits": [], "compared": [], "position": None}
    return model | {
        **{key: fitted[key] for key in ("explaining", "trees", "intercepts")},
        "columns": {"viewpoint": viewpoint, "families": [], "summaries": [], "chains": fitted["rules"]},
        "committee": _committee(arrays, np.array(fitted["priors"])),
        "slopes": (of_forest, of_kernel, 0.0, 0.0, of_trees),
        "trend": {
            "columns": np.zeros(0, np.int64),
            "means": np.zeros(0),
            "factors": np.zeros(0),
            "effects": np.zeros((0, len(fitted["priors"]))),
        },
    }


def _committee(arrays: Arrays, priors: np.ndarray) -> Document:
    """Format 1 knew no patterns. Its slopes weigh the sources, so the shares are never used."""
    kernel = _under("projection/", arrays)
    _, means, factors = kernel["scaling"]
    resemblance = {name: kernel[name] for name in ("columns", "centres", "kernel", "dual")}
    return {
        "forest": {"form": "means", "trees": _forest(_under("0/", arrays), len(priors))},
        "resemblance": resemblance | {"means": means, "factors": factors},
        "overlap": None,
        "means": priors,
        "shares": np.array([1.0, 0.0, 0.0]),
    }


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
