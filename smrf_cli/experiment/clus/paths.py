"""Finding the files that settings name, though they were written on another disk."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from smrf_cli.data.names import find_name
from smrf_cli.errors import InputError
from smrf_cli.experiment.clus.settings_file import Setting, SettingsFile

_PACKED = ("", ".zip", ".gz")


def open_settings(name: Path) -> SettingsFile:
    """For `NAME`, `NAME.s` or `NAME.arff`. As in Clus, data without settings runs on the defaults."""
    stem = re.sub(r"(?i)(\.s|\.arff(\.zip)?)?(\.gz)?$", "", str(name), count=1)
    path = name if name.suffix.lower() == ".s" else Path(f"{stem}.s")
    if path.is_file():
        return SettingsFile.read(path)
    if not _existing(path.with_suffix(".arff")):
        raise InputError(f"{path}: there is no such file. Name a Clus settings file, with or without its ending.")
    settings = SettingsFile(path)
    settings.note(path.name, "there is no such file, so every setting has Clus's default")
    return settings


@dataclass
class Finder:
    settings: SettingsFile
    _written: dict[Path, PurePosixPath] = field(default_factory=dict)  # how each file was first named
    _rescued: set[Path] = field(default_factory=set)

    def find(self, setting: Setting, default: str = "") -> Path:
        folder = self.settings.path.parent
        written = PurePosixPath((setting.text.strip("\"'") if setting else default).replace("\\", "/"))
        in_place = _existing(folder / written)
        found = in_place or next(filter(None, map(_existing, _other_places(written, folder))), None)
        if found is None:
            raise setting.error(
                f"there is no file '{written.name}' at this path, or beside {self.settings.path.name}. Put it there, "
                "or correct the path."
            )
        found = found.resolve()
        if not in_place:
            self._rescued.add(found)
            self.settings.note(setting, f"not found there; using {found}")
        # As where each fold has a folder, with files of the same names.
        other = self._written.setdefault(found, written)
        if other != written and found in self._rescued:
            raise setting.error(f"{found.name} stands for '{other}', and cannot be this file too. Correct the paths.")
        return found


def _other_places(written: PurePosixPath, folder: Path) -> Iterator[Path]:
    """Longer ends of the path first, since they say more about which file is meant."""
    steps = [step for step in written.parts if step not in ("/", "//") and not step.endswith(":")]
    for first in range(len(steps)):
        end = Path(*steps[first:])
        yield folder / end
        # Clus may have run in a project's folder. A bare name from a longer path is too little to go on there.
        if first == 0 or len(end.parts) > 1:
            yield end
            yield folder.resolve().parent / end


def _existing(path: Path) -> Path | None:
    """The file, packed or not, in any letter case, as on Windows."""
    with suppress(OSError, ValueError):
        beside = os.listdir(path.parent)  # noqa: PTH208
        unpacked = re.sub(r"(?i)\.(zip|gz)$", "", path.name)
        for name in (path.name, *(unpacked + ending for ending in _PACKED)):
            if (found := find_name(name, beside)) and (path.parent / found).is_file():
                return path.parent / found
    return None
