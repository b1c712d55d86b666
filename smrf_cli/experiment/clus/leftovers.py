"""The settings that no key of a spec stands for: those that are refused, and why the others can be passed over."""

from difflib import get_close_matches

from smrf_cli.experiment.clus.settings_file import Setting, SettingsFile
from smrf_cli.experiment.clus.switches import Switches

# Unless they are off, these ask another question than smrf would answer.
_OTHER_QUESTIONS = {
    ("Constraints", "Syntactic"): "smrf cannot grow a tree from a given top",
    ("Attributes", "GIS"): "smrf's splits do not heed spatial autocorrelation",
    ("Model", "LoadFromModelFile"): "smrf cannot read Clus's models",
    ("Hierarchical", "DefinitionFile"): "smrf takes the hierarchy from the ARFF header",
    ("Hierarchical", "DisableLabels"): "smrf learns all classes; EvalClasses limits those that are scored",
    ("ILevelC", "File"): "smrf has no clustering under must-link and cannot-link constraints",
    ("ILevelC", "NbRandomConstraints"): "smrf has no clustering under must-link and cannot-link constraints",
    ("ILevelC", "RunCOPKMeans"): "smrf has no k-means",
    ("HMTR", "Hierarchy"): "smrf has no hierarchies of numeric targets",
    ("HMTR", "HierarchyString"): "smrf has no hierarchies of numeric targets",
}
_OTHER_FORESTS = {("Ensemble", "ROSAlgorithmType"): "smrf's trees do not select targets at random"}
_OFF = ("", "none", "no", "false", "off", "0", "disabled", '""')

# Keys that decide the data, the columns or the learner. A slip in one must not be passed over.
_DECISIVE = {
    "Data": ["File", "TestSet", "PruneSet", "XVal"],
    "Attributes": ["Target", "Descriptive", "Clustering", "Disable", "Key", "Weights", "ClusteringWeights"],
    "Model": ["MinimalWeight"],
    "Tree": ["Heuristic", "FTest", "PruningMethod"],
    "Constraints": ["MaxSize", "MaxDepth"],
    "Hierarchical": ["Type", "HSeparator", "WType", "WParam", "EvalClasses"],
    "Ensemble": ["EnsembleMethod", "Iterations", "SelectRandomSubspaces", "FeatureRanking"],
    "SemiSupervised": ["SemiSupervisedMethod", "UnlabeledData"],
}
SLIP_LIKENESS = 0.85  # by difflib's ratio: a letter or two; no key that Clus prints is so near a decisive one

_SWITCH_OF = {"ensemble": "forest", "rules": "rules", "beam": "beam", "semisupervised": "ssl"}
_NO_EFFECT = "no effect on the model"
_REASONS = {
    "general": _NO_EFFECT,
    "output": "smrf writes its own files",
    "general.compatibility": "smrf has one behaviour; precision-recall curves use every threshold",
    "data.normalizedata": "the scale changes no tree, and errors are in the data's units",
    "attributes.reducememorynominalattrs": _NO_EFFECT,
    "tree.optimize": _NO_EFFECT,
    "tree.converttorules": "a tree's table of leaves gives each one's conditions",
    "tree.alternativesplits": "smrf writes its own files",
    "tree.binarysplit": "tests always have two branches",
    "tree.splitposition": "thresholds lie between values",
    "tree.missingclusteringattrhandling": "each column is measured on the rows that have it",
    "tree.missingtargetattrhandling": "a leaf without a value takes its nearest ancestor's",
    "constraints.maxerror": "smrf limits a tree's size, and not its error",
    "ensemble.numberofthreads": "give --jobs",
    "ensemble.optimize": _NO_EFFECT,
    "ensemble.printpaths": "smrf writes its own files",
    "ensemble.sortrankingbyrelevance": "rankings are sorted",
    "hierarchical.distance": "splits use the weighted Euclidean distance",
    "hierarchical.classificationthreshold": "predictions are scores, to cut at any threshold",
    "hierarchical.classificationtreshold": "predictions are scores, to cut at any threshold",
    **dict.fromkeys(["relief", "knn", "sit", "optiontree", "exhaustive"], "another learner's"),
}


def refuse_other_questions(settings: SettingsFile, switches: Switches) -> None:
    questions = _OTHER_QUESTIONS | (_OTHER_FORESTS if switches.learner == "forest" else {})
    for name, reason in questions.items():
        if (setting := settings.take(*name)).word not in _OFF:
            raise setting.error(f"{reason}. Remove this setting to run without it.")
    for setting in settings.given.values():
        _refuse_slip(setting)


def _refuse_slip(setting: Setting) -> None:
    section = _nearest(setting.section, list(_DECISIVE))
    if section and section.casefold() != setting.section.casefold():
        raise setting.error(f"there is no such section. Did you mean [{section}]?")
    key = _nearest(setting.key, _DECISIVE.get(section or "", []))
    if key and key.casefold() != setting.key.casefold():
        raise setting.error(f"there is no such key. Did you mean {key}?")
    homes = [home for home in ("Data", "Attributes") if setting.key in _DECISIVE[home] and setting.key != "File"]
    if homes and section not in homes:
        raise setting.error(f"this key belongs under [{homes[0]}]. Move it there.")


def _nearest(word: str, known: list[str]) -> str | None:
    by_folded = {each.casefold(): each for each in known}
    return next((by_folded[each] for each in get_close_matches(word.casefold(), by_folded, 1, SLIP_LIKENESS)), None)


def pass_over_the_rest(settings: SettingsFile, switches: Switches) -> None:
    for setting in settings.untaken():
        section = setting.section.casefold()
        switch = _SWITCH_OF.get(section)
        if switch and switch not in switches.given:
            reason = f"no effect without -{switch}, as in Clus"
        else:
            known = _REASONS.get(f"{section}.{setting.key.casefold()}") or _REASONS.get(section)
            reason = known or "smrf has no such setting for this model"
        settings.pass_over(setting, reason)
