"""The specs that come with the package."""

from pathlib import Path


def shipped_specs() -> dict[str, Path]:
    """By name. A build copies the checkout's `configs` into the package; an editable install reads it in place."""
    package = Path(__file__).parent.parent
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}
