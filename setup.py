"""The one step of a build that pyproject.toml cannot state: the specs in `configs` go into the package.

A symbolic link would do it, but git on Windows checks a link out as a text file.
"""

from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithSpecs(build_py):
    def run(self) -> None:
        super().run()
        self.copy_tree("configs", str(Path(self.build_lib, "smrf_cli", "configs")))


setup(cmdclass={"build_py": BuildWithSpecs})
