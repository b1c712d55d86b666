"""The docs' examples run, and the generated files are current."""

import json
import re
import shlex
import shutil
from pathlib import Path

import jsonschema
import pytest
import yaml

from scripts.generate import files
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(("name", "content"), files().items(), ids=files())
def test_generated_files_are_current(name, content):
    committed = (ROOT / name).read_text("utf-8")
    if name.endswith(".json"):  # its layout is pydantic's, and may change with it
        committed, content = (
            {key: set(each["properties"]) for key, each in json.loads(text)["$defs"].items()}
            for text in (committed, content)
        )
    assert committed == content, "run `make generated`"


def test_the_schema_accepts_the_shipped_specs_and_refuses_a_typo():
    schema = json.loads((ROOT / "smrf_cli/spec.schema.json").read_text())
    for path in (ROOT / "configs").glob("*.yaml"):
        jsonschema.validate(spec := yaml.safe_load(path.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(spec | {"models": {"tree": {"kind": "pct", "min_laef": 2}}}, schema)


@pytest.mark.parametrize("page", ["tutorial", "python"])
def test_examples(smrf, page):
    shutil.copytree(ROOT / "datasets/samples", "datasets/samples")
    blocks, names = re.findall(r"```(\w+)\n(.*?)```", (ROOT / f"docs/{page}.md").read_text("utf-8"), re.DOTALL), {}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        elif language == "yaml":
            Path(code.partition("\n")[0].lstrip("# ")).write_text(code)
        elif language == "sh":
            for line in code.splitlines():
                smrf(*shlex.split(line, comments=True)[1:])
    assert len(blocks) > 3


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_links(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
