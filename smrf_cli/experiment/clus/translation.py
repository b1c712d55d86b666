"""The spec that a settings file and switches stand for, with what could not be carried over."""

import re
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from textwrap import TextWrapper
from typing import Any, Self

import yaml

from smrf_cli.experiment.clus.data import OVERLAP, DataSection
from smrf_cli.experiment.clus.learners import ModelSection
from smrf_cli.experiment.clus.leftovers import pass_over_the_rest, refuse_other_questions
from smrf_cli.experiment.clus.paths import open_settings
from smrf_cli.experiment.clus.settings_file import Fate, Setting, SettingsFile
from smrf_cli.experiment.clus.switches import Switches
from smrf_cli.experiment.spec_text import comment, printable, relative_path
from smrf_cli.experiment.starter import data_name

SEEDS = 2**32
LINE_WIDTH = 110
MOST_STEPS_UP = 3  # in a relative path; data that is further away will not move with the spec
_WRAPPER = TextWrapper(
    LINE_WIDTH, initial_indent="  ", subsequent_indent="      ", break_long_words=False, break_on_hyphens=False
)


@dataclass
class Translation:
    settings: SettingsFile
    switches: Switches
    data: DataSection
    models: dict[str, dict[str, Any]]
    seed: int

    @classmethod
    def of(cls, name: Path, switches: Switches) -> Self:
        settings = open_settings(name)
        for switch in ("target", "disable"):
            if switch in switches.given:
                settings.put(Setting("Attributes", switch.title(), f"-{switch}", str(switches.given[switch])))
        refuse_other_questions(settings, switches)
        data = DataSection(settings, switches)
        model = ModelSection(settings, switches, data)
        model.translate()  # first, since it decides what the prune set is for
        model.complete(data.translate())
        seed = _seed(settings)
        pass_over_the_rest(settings, switches)
        return cls(settings, switches, data, {model.name: model.keys}, seed)

    def remarks(self) -> list[str]:
        """Lines under a heading for each fate. Settings that share a reason share its line."""
        lines = []
        for fate in Fate:
            by_reason: dict[str, list[str]] = {}
            for remark in self.settings.remarks:
                if remark.fate == fate:
                    by_reason.setdefault(remark.reason, []).append(remark.subject)
            if by_reason:
                lines.append(f"{fate}:")
            for reason, subjects in by_reason.items():
                lines += _WRAPPER.wrap(printable(f"{_in_a_row(subjects)}: {reason}."))
        return lines

    def spec_text(self, folder: Path) -> str:
        """For a file in this folder."""
        command = " ".join(filter(None, ["smrf clus", str(self.switches), self.settings.path.name]))
        data = self.data.with_paths(partial(_path_from, folder.resolve()))
        spec = {
            "note": OVERLAP if "allow_overlap" in data else None,
            "seed": self.seed,
            "data": {data_name(self.settings.path): data},
            "models": self.models,
            "evaluation": self.data.evaluation or None,
        }
        given = {key: value for key, value in spec.items() if value is not None}
        heading = [f"Written by `{command}`, which replaces it when run again.", *self.remarks()]
        body = yaml.dump(given, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=LINE_WIDTH)
        return "\n".join([*map(comment, heading), body])


class _Dumper(yaml.SafeDumper):
    """Lists in brackets, and keys on lines of their own."""

    def represent_sequence(self, tag: str, sequence: Any, flow_style: bool | None = None) -> yaml.SequenceNode:
        return super().represent_sequence(tag, sequence, flow_style=True)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _in_a_row(subjects: list[str]) -> str:
    """Neighbours in one section name it once."""
    runs = groupby(dict.fromkeys(subjects), lambda subject: "".join(re.findall(r"^\[[^\]]*\] ", subject)))
    return "; ".join(section + ", ".join(each.removeprefix(section) for each in run) for section, run in runs)


def _path_from(folder: Path, path: Path) -> str:
    relative = relative_path(path, folder)
    return relative if relative.split("/").count("..") <= MOST_STEPS_UP else path.as_posix()


def _seed(settings: SettingsFile) -> int:
    setting = settings.take("General", "RandomSeed")
    if setting.word == "none":
        settings.approximate(setting, "runs always repeat, here with the seed 0")
    return setting.count(0, least=-(2**63)) % SEEDS
