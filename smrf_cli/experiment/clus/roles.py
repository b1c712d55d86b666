"""Which columns Clus predicts, makes alike, tests and shows as keys."""

import re
from dataclasses import dataclass
from itertools import groupby

from smrf_cli.data.formats.arff.header import ArffAttribute
from smrf_cli.data.names import match_names
from smrf_cli.experiment.clus.settings_file import Setting, SettingsFile

MOST_LISTED = 200  # names in a spec, past which ranges are easier to read


@dataclass
class Roles:
    """Names, in the file's order. The roles may overlap."""

    targets: list[str]
    clustering: list[str]
    descriptive: list[str]
    keys: list[str]

    @classmethod
    def of(cls, settings: SettingsFile, attributes: list[ArffAttribute]) -> "Roles":
        names = [each.name for each in attributes]

        def named(key: str, default: list[str]) -> list[str]:
            setting = settings.take("Attributes", key)
            return default if setting.word in ("", "default") else _columns(setting, names)

        declared_keys = [each.name for each in attributes if each.is_key]
        disabled = named("Disable", [])
        keys = named("Key", [])
        targets = named("Target", without(names, disabled, declared_keys)[-1:])
        clustering = named("Clustering", targets)
        # Naming a column in any role takes it out of Disable.
        unused = without(disabled, clustering)
        descriptive = named("Descriptive", without(names, targets, unused, keys, declared_keys))
        return cls(targets, clustering, descriptive, keys or without(declared_keys, disabled))


def without(names: list[str], *others: list[str]) -> list[str]:
    excluded = set().union(*others)
    return [name for name in names if name not in excluded]


def _columns(setting: Setting, names: list[str]) -> list[str]:
    if setting.word in ("none", "empty"):
        return []
    numbers: set[int] = set()
    for part in re.findall(r"[^\s,\[\]{}]+", re.sub(r"\s*-\s*", "-", setting.text)):
        ends = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", part)
        if not ends:
            raise setting.error(f"'{part[:40]}' is no range of columns. Write it like 1-5,7.")
        first = int(ends[1])
        last = int(ends[2] or first)
        if not 1 <= first <= last <= len(names):
            raise setting.error(f"'{part}' is no range among the data's columns 1 to {len(names)}. Correct it.")
        numbers.update(range(first, last + 1))
    return [names[number - 1] for number in sorted(numbers)]


def as_patterns(chosen: list[str], names: list[str]) -> list[str]:
    """For a spec: the names, or where they are many, a range for each run of neighbours."""
    if len(chosen) <= MOST_LISTED:
        return chosen
    patterns = []
    wanted = set(chosen)
    for is_chosen, neighbours in groupby(names, wanted.__contains__):
        if is_chosen:
            run = list(neighbours)
            pattern = f"{run[0]}:{run[-1]}"
            patterns += [pattern] if len(run) > 2 and match_names(pattern, names) == run else run
    return patterns
