"""Write the files that follow from the code: the spec's JSON Schema and reference page, and the package's stub."""

import inspect
import json
from pathlib import Path
from typing import Annotated, Union

from pydantic import Field, create_model

import smrf_cli
from smrf_cli.data.options import FileOptions, HierarchyOptions, JoinedFile
from smrf_cli.experiment.spec import Evaluation, SceneRecipe, Source, Spec, SurveyRecipe, TableRecipe
from smrf_cli.models import registry
from smrf_cli.models.settings import ModelSettings, Tuning

ROOT = Path(__file__).parent.parent
INTRODUCTION = """\
# Spec reference

`make generated` writes this page from the spec's schema. `smrf schema` prints that schema for editors.

Paths are relative to the spec. A single value may stand for a list of one. Values keep what was typed (`NO`, `01.10`,
`1e-3`). `--set key.path=value` overrides a key, and `--set key.path=` removes it.
"""
KINDS = {kind: registry.settings_type(kind) for kind in registry.KINDS}


def spec_schema():
    """With every kind's settings, which the spec itself loads only on demand."""
    models = dict[str, Annotated[Union[tuple(KINDS.values())], Field(discriminator="kind")]]  # noqa: UP007
    described = Field({}, description=Spec.model_fields["models"].description)
    return create_model("Spec", __base__=Spec, __doc__=Spec.__doc__, models=(models, described)).model_json_schema()


def estimator_stubs():
    """The estimators are made at run time, so editors and type checkers learn their parameters here."""
    lines = []
    for name in registry.estimator_kinds():
        estimator = getattr(smrf_cli, name)
        adapter = estimator.__bases__[0].__name__
        parameters = inspect.signature(estimator).parameters.values()
        listed = [f"{each.name}: Any = ..." for each in parameters]
        listed.insert(sum(each.kind != each.KEYWORD_ONLY for each in parameters), "*")
        lines += [f"\nclass {name}({adapter}):", f"    def __init__(self, {', '.join(listed)}) -> None: ..."]
    return "\n".join(lines) + "\n"


def loosened(node):
    """The schema, with the short forms that specs may use."""
    if isinstance(node, list):
        return [loosened(each) for each in node]
    if not isinstance(node, dict):
        return node
    node = {key: loosened(value) for key, value in node.items() if key != "discriminator"}
    if node.get("type") == "array":
        notes = {key: node.pop(key) for key in ("description", "default", "title") if key in node}
        return {"anyOf": [node, node["items"]], **notes}
    if node.get("type") == "string" and not {"enum", "const"} & node.keys():
        return node | {"type": ["string", "number", "boolean"]}
    if node == {"$ref": "#/$defs/JoinedFile"}:
        return {"anyOf": [node, {"type": "string"}]}
    if node == {"$ref": "#/$defs/Tuning"}:
        return {"anyOf": [node, {"type": ["string", "boolean"]}]}
    return node | {"required": ["kind"]} if "const" in node.get("properties", {}).get("kind", {}) else node


def choices(field):
    options = [field, *field.get("anyOf", [])]
    options += [
        inner
        for each in options
        for key in ("items", "additionalProperties")
        if isinstance(inner := each.get(key), dict)
    ]
    return [value for each in options for value in each.get("enum", [])]


def section(title, model, hidden=()):
    fields = model.model_json_schema()["properties"]
    lines = [
        f"\n## {title}\n",
        *([f"{model.__doc__}\n"] if model.__doc__ else []),
        "| Key | Default | Meaning |",
        "|---|---|---|",
    ]
    for key, field in fields.items():
        if key not in hidden:
            default = field.get("default")
            shown = "" if default in (None, "", [], {}) else f"`{json.dumps(default).strip(chr(34))}`"
            listed = (
                f" One of {', '.join(f'`{each}`' for each in choices(field))}."
                if choices(field) and key != "features"
                else ""
            )
            lines.append(f"| `{key}` | {shown} | {field.get('description', '')}{listed} |")
    return "\n".join(lines) + "\n"


def files():
    sections = [
        section("Top level", Spec),
        section("`data.NAME`", Source),
        section("`data.NAME.generate`, for graphs", SceneRecipe),
        section("`data.NAME.generate`, for tables", TableRecipe),
        section("`data.NAME.generate`, for a survey", SurveyRecipe),
        section("`data.NAME.join`, `data.NAME.target_file`", JoinedFile, FileOptions.model_fields),
        section("`data.NAME.hierarchy`", HierarchyOptions),
        section("`evaluation`", Evaluation),
        section("`models.NAME`, of any kind", ModelSettings, ["kind"]),
        section("`models.NAME.tune`", Tuning),
        *(section(f"`kind: {kind}`", settings, ModelSettings.model_fields) for kind, settings in KINDS.items()),
    ]
    imports = [
        f"from smrf_cli.{module} import {name} as {name}\n"
        for module, names in smrf_cli._EXPORTS.items()
        for name in sorted(names)
    ]
    stub = "# Written by `make generated`, since the package loads these names lazily.\n"
    stub += "# ruff: noqa: I001, E501\n# fmt: off\nfrom typing import Any\n"
    stub += "from smrf_cli.models.estimators.classifier import Classifier\n"
    stub += "from smrf_cli.models.estimators.graphs import GraphClassifier\n"
    stub += "from smrf_cli.models.estimators.patterns import PatternEstimator, PatternRegressor\n"
    stub += "from smrf_cli.models.estimators.tables import Regressor, TableEstimator\n"
    return {
        "docs/spec.md": INTRODUCTION + "".join(sections),
        "smrf_cli/spec.schema.json": json.dumps(loosened(spec_schema()), indent=1) + "\n",
        "smrf_cli/__init__.pyi": stub
        + "".join(imports)
        + "\n__version__: str\n__all__: list[str]\n"
        + estimator_stubs(),
    }


if __name__ == "__main__":
    for name, content in files().items():
        (ROOT / name).write_text(content, "utf-8")
