#!/usr/bin/env bash
# Installs the committed project as users do, into new environments outside the checkout.
set -euo pipefail
checkout="$(cd "$(dirname "$0")/.." && pwd)"
python="${1:?give the Python to use}"
scratch="$(mktemp -d)"
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
cd "$scratch"

install() { # environment, then what to install
    "$python" -m venv "$1"
    "$1/bin/python" -m pip install --quiet --no-compile "${@:2}"
}

echo "From a wheel, read-only"
git clone --quiet --config core.symlinks=false --config core.autocrlf=true "$checkout" source # as on Windows
"$python" -m pip wheel --quiet --no-deps --wheel-dir wheels ./source
install from_wheel wheels/*.whl
mkdir home
chmod -R a-w from_wheel home
obedient=(env -u NUMBA_CACHE_DIR -u XDG_CACHE_HOME HOME="$scratch/home")
if [ "$(id -u)" = 0 ] && setpriv --bounding-set=-dac_override true 2>/dev/null; then
    obedient+=(setpriv --bounding-set=-dac_override) # or root would write there all the same
fi
"${obedient[@]}" from_wheel/bin/smrf cv red_above_green_5d
from_wheel/bin/smrf report results/red_above_green_5d
from_wheel/bin/smrf schema >/dev/null
from_wheel/bin/smrf datasets >/dev/null

echo "From a git URL, with the lowest versions that pyproject.toml declares"
"$python" - >lowest.txt <<'PYTHON'
import tomllib
project = tomllib.load(open("source/pyproject.toml", "rb"))["project"]
declared = project["dependencies"] + project["optional-dependencies"]["chem"]
print("\n".join(each.replace(">=", "==") for each in declared))
PYTHON
install from_git --constraint lowest.txt "git+file://$checkout" rdkit pytest hypothesis
from_git/bin/smrf cv red_above_green_5d --out results/lowest
rm -r source
git clone --quiet "$checkout" source
rm -r source/smrf_cli # so that the tests find the installed package
(cd source && ../from_git/bin/python -m pytest -q tests/data tests/evaluation tests/test_stored.py)
