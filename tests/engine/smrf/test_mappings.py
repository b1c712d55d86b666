import subprocess
import sys

from smrf_cli.engine.smrf.mappings import FUNCTIONS


def test_the_descriptors_load_without_numba():
    check = "import sys, smrf_cli.engine.smrf.mappings; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


def test_each_function_has_a_code_of_its_own_and_words_all_its_objects():
    assert len({function.code for function in FUNCTIONS.values()}) == len(FUNCTIONS)
    for function in FUNCTIONS.values():
        names = "ABC"[: function.arity]
        assert all(name in function.subject.format("size", *names) for name in names)
