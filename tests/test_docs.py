"""The docs' examples run, and the generated files are current."""

import json
import re
import shlex
import shutil
from pathlib import Path

import jsonschema
import pandas as pd
import pytest
import yaml

from scripts.generate import files
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
SCHEMA = "smrf_cli/spec.schema.json"
NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")
LIMITS = (
    "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "pattern",
    "minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties",
)  # fmt: skip


def meaning(node, definitions):
    """What a schema accepts and fills in, without titles, order, or the way it nests references and unions."""
    alternatives = {json.dumps(each, sort_keys=True): each for each in forms(node, definitions)}
    result = {"forms": [alternatives[text] for text in sorted(alternatives)]}
    if isinstance(node, dict):  # in JSON, since Python holds 1, 1.0 and True equal
        result |= {key: json.dumps(node[key], sort_keys=True) for key in ("default", "description") if key in node}
    return result


def forms(node, definitions):
    """Each alternative of a schema, with one type or value."""
    if isinstance(node, bool):
        return [{}] if node else []
    shared = {key: node[key] for key in LIMITS if key in node}
    branches = [each for key in ("anyOf", "oneOf") for each in node.get(key, [])]
    if "allOf" in node:
        (wrapped,) = node["allOf"]
        branches.append(wrapped)
    if "$ref" in node:
        branches.append(definitions[node["$ref"].removeprefix("#/$defs/")])
    if branches:
        return [form | shared for branch in branches for form in forms(branch, definitions)]
    if "const" in node:
        return [{"value": node["const"]}]
    if "enum" in node:
        return [{"value": value} for value in node["enum"]]
    for key in ("items", "additionalProperties", "propertyNames"):
        if node.get(key, True) not in (True, {}):
            shared[key] = meaning(node[key], definitions)
    for key in ("properties", "patternProperties"):
        if key in node:
            shared[key] = {name: meaning(each, definitions) for name, each in node[key].items()}
    if "prefixItems" in node:
        shared["prefixItems"] = [meaning(each, definitions) for each in node["prefixItems"]]
    if node.get("required"):
        shared["required"] = sorted(node["required"])
    if "type" not in node:
        return [shared]
    types = node["type"] if isinstance(node["type"], list) else [node["type"]]
    return [shared | {"type": each} for each in types]


def schema_meaning(schema):
    return meaning(schema, schema.get("$defs", {}))


@pytest.mark.parametrize(("name", "content"), files().items(), ids=files())
def test_generated_files_are_current(name, content):
    committed = (ROOT / name).read_text("utf-8")
    if name == SCHEMA:  # its layout is pydantic's, and may change with it
        current = schema_meaning(json.loads(committed)) == schema_meaning(json.loads(content))
        assert current, "run `make generated`"
    else:
        assert committed == content, "run `make generated`"


@pytest.mark.parametrize(
    "change", [{"type": "integer"}, {"default": 0.5}, {"maximum": 2}, {"minimum": 0.1}, {"enum": [0.75]}], ids=str
)
def test_the_schemas_comparison_notices_types_defaults_and_limits(change):
    schema = json.loads((ROOT / SCHEMA).read_text("utf-8"))
    before = schema_meaning(schema)
    model = next(each for each in schema["$defs"].values() if "w0" in each.get("properties", {}))
    model["properties"]["w0"].update(change)
    assert schema_meaning(schema) != before


def test_the_schemas_comparison_ignores_layout():
    inline = {"properties": {"a": {"type": ["integer", "null"], "default": 1}, "b": {"const": "x"}}}
    nested = {
        "$defs": {"A": {"title": "A", "anyOf": [{"type": "null"}, {"oneOf": [{"type": "integer"}]}]}},
        "properties": {"b": {"enum": ["x"], "type": "string"}, "a": {"allOf": [{"$ref": "#/$defs/A"}], "default": 1}},
    }
    assert schema_meaning(inline) == schema_meaning(nested)


def test_the_schema_accepts_the_shipped_specs_and_refuses_a_typo():
    schema = json.loads((ROOT / SCHEMA).read_text("utf-8"))
    for path in (ROOT / "configs").glob("*.yaml"):
        jsonschema.validate(spec := yaml.safe_load(path.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(spec | {"models": {"tree": {"kind": "pct", "min_laef": 2}}}, schema)


@pytest.mark.parametrize("page", ["tutorial", "python"])
def test_examples(smrf, page):
    shutil.copytree(ROOT / "datasets/samples", "datasets/samples")
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / f"docs/{page}.md").read_text("utf-8"), re.DOTALL)
    names = {}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        elif language == "yaml":
            Path(code.partition("\n")[0].lstrip("# ")).write_text(code)
        elif language == "sh":
            for line in code.splitlines():
                smrf(*shlex.split(line, comments=True)[1:])
    assert len(blocks) > 3
    if page == "tutorial":
        _check_the_tutorials_figures()


def _check_the_tutorials_figures():
    """Within what another processor's rounding may move them."""
    text = (ROOT / "docs/tutorial.md").read_text("utf-8")
    scores = pd.read_csv("results/trees/scores.csv", dtype={"fold": str}).query("fold == 'all'")
    values = scores.set_index(["model", "metric"])["value"]
    stated = re.findall(r"^\| (\w+) \| ([\d.]+) \|", text, re.MULTILINE)
    assert len(stated) == 5
    for model, rrmse in stated:
        assert values[model, "rrmse"] == pytest.approx(float(rrmse), abs=0.03)
        assert values[model, "interval_coverage"] == pytest.approx(0.9, abs=0.06)
    predicted = pd.read_csv("grid_predicted.csv")
    assert pd.read_csv("reasons.csv").contribution.sum() == pytest.approx(predicted.pine[2499], abs=1e-4)
    assert Path("map.png").read_bytes().startswith(b"\x89PNG")


def test_the_readme_shows_what_its_commands_print(smrf):
    """The words exactly, and the numbers within what another processor's rounding may move them."""
    sessions = re.findall(r"```console\n\$ smrf (.*?)\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    assert len(sessions) == 2
    for command, shown in sessions:
        printed = {_words(line): _numbers(line) for line in smrf(*shlex.split(command)).splitlines()}
        for line in shown.splitlines():
            if line != "...":
                assert printed.get(_words(line)) == pytest.approx(_numbers(line), rel=0.03), line


def _words(line):
    return " ".join(NUMBER.sub("#", line).split())


def _numbers(line):
    return [float(each) for each in NUMBER.findall(line)]


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_links(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in _anchors(target), f"{name}#{anchor}"


def _anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"(docs/{page.name})" not in readme] == []
