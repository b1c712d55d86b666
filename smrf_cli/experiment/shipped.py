"""The specs that come with the package."""

from pathlib import Path


def shipped_specs() -> dict[str, Path]:
    """By name. In the source tree, the folder is a link to the top-level `configs`."""
    return {path.stem: path for path in sorted((Path(__file__).parent.parent / "configs").glob("*.yaml"))}
