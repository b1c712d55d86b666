"""Clus's command line. The settings file does not say which learner runs: these do."""

from collections.abc import Mapping
from dataclasses import dataclass

from smrf_cli.errors import InputError

# Of several, Clus runs the first.
LEARNERS = ("rules", "tuneftest", "tunesize", "beam", "forest")
FLAGS = {
    "xval": "Cross-validate as well.",
    "forest": "Grow the ensemble of [Ensemble].",
    "rules": "Learn rules.",
    "ssl": "Use unlabelled rows, as [SemiSupervised] says.",
    "beam": "Search for trees as [Beam] says.",
    "tuneftest": "Tune the F-test's level.",
    "tunesize": "Tune the tree's size.",
    "silent": "",
}
VALUED = {"target": "Replace Target.", "disable": "Replace Disable.", "fold": ""}
_RANKING = "For a ranking of features, use -forest with FeatureRanking = RForest."
_OTHER_LEARNER = "smrf has no such learner. Use a tree, -forest, -rules or -beam."
_OTHER_JOB = "smrf clus only trains and scores. Leave it out."
_SAVED_MODEL = "smrf cannot read Clus's models. Train anew, and use `smrf predict`."
REFUSED = {
    "relief": f"smrf has no Relief. {_RANKING}",
    **dict.fromkeys(
        ["knn", "knnTEST", "knnTree", "exhaustive", "option", "sit", "lwise", "c45", "weka"], _OTHER_LEARNER
    ),
    **dict.fromkeys(["oxval", "soxval", "bag", "obag"], "smrf has no such evaluation. Use -xval."),
    **dict.fromkeys(["test", "out2model", "load", "show"], _SAVED_MODEL),
    **dict.fromkeys(["info", "corrmatrix", "normalize", "writetargets", "sample", "fillin", "gui"], _OTHER_JOB),
    "tseries": "a target of the type timeseries needs no switch. Leave it out.",
}


@dataclass(frozen=True)
class Switches:
    given: Mapping[str, str | bool]  # by name, without the dash

    def __post_init__(self) -> None:
        if refused := next((name for name in REFUSED if name in self.given), None):
            raise InputError(f"-{refused}: {REFUSED[refused]}")
        if self.semi_supervised and self.learner in ("rules", "beam"):
            raise InputError(f"-ssl: unlabelled rows serve a tree or -forest, but not -{self.learner}. Leave one out.")

    def __str__(self) -> str:
        return " ".join(f"-{name}" if value is True else f"-{name} {value}" for name, value in self.given.items())

    @property
    def learners(self) -> list[str]:
        return [name for name in LEARNERS if name in self.given]

    @property
    def learner(self) -> str:
        return next(iter(self.learners), "tree")

    @property
    def semi_supervised(self) -> bool:
        return "ssl" in self.given

    @property
    def cross_validates(self) -> bool:
        return "xval" in self.given or "fold" in self.given
