"""A checkout as git makes it on Windows: no symbolic links, and other line ends."""

import shutil
import subprocess
import sys

import pytest

from smrf_cli.experiment.store import source_hash
from tests.helpers import ROOT


def test_line_ends_do_not_change_the_source_hash(tmp_path):
    hashes = []
    for content in (b"a = 1\nb = 2\n", b"a = 1\r\nb = 2\r\n", b"a = 1\nb = 3\n"):
        (tmp_path / "module.py").write_bytes(content)
        hashes.append(source_hash(tmp_path))
    assert hashes[0] == hashes[1] != hashes[2]


def test_a_build_ships_the_specs_without_a_link(tmp_path):
    pytest.importorskip("setuptools")
    assert [path for path in (ROOT / "smrf_cli").rglob("*") if path.is_symlink()] == []
    for name in ("smrf_cli", "configs"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run([sys.executable, "setup.py", "--quiet", "build_py", "--build-lib=built"], cwd=tmp_path, check=True)
    program = "from smrf_cli.experiment.shipped import shipped_specs; print(shipped_specs()['red_above_green_5d'])"
    found = subprocess.check_output([sys.executable, "-E", "-c", program], cwd=tmp_path / "built", text=True)
    assert found.strip() == str(tmp_path / "built/smrf_cli/configs/red_above_green_5d.yaml")
