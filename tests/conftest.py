import pytest
from click.testing import CliRunner
from hypothesis import settings

from smrf_cli.cli.main import main

settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture
def smrf(tmp_path, monkeypatch):
    """Runs a command in an empty folder; returns its output, or its error message if `status` is not 0."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        if status == 2:
            assert result.stderr.count("Error:") == 1
        return result.stderr if status else result.stdout

    return run


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Makes an empty folder the current one; returns a function that writes a file there and gives its name back."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write
