"""Ontologies in OBO format."""

import io
from pathlib import Path
from typing import Any, NamedTuple

from smrf_cli.data.formats.text import read_text
from smrf_cli.errors import InputError

_UPWARDS = {"is_a", "part_of", "BFO:0000050"}  # the last is part_of's own id


class Ontology(NamedTuple):
    terms: list[str]  # that are in use
    edges: list[tuple[str, str]]  # parent and child, by `is_a` and `part_of` within a namespace
    aliases: dict[str, list[str]]  # another id to its terms; a retired term without a successor has none
    release: str


def read_obo(path: Path) -> Ontology:
    try:
        import obonet
    except ImportError as error:
        raise InputError(f"{path}: reading OBO needs obonet. Run: pip install obonet") from error
    text = read_text(path)
    try:
        graph = obonet.read_obo(io.StringIO(text), ignore_obsolete=False)
    except (ValueError, KeyError) as error:
        raise InputError(f"{path}: this is not valid OBO ({error}). Download it again.") from error
    every = dict(graph.nodes(data=True))
    default = graph.graph.get("default-namespace")
    default = default[0] if isinstance(default, list) else default
    namespaces = {
        term: facts.get("namespace", default) for term, facts in every.items() if facts.get("is_obsolete") != "true"
    }
    edges = [
        (parent, child)
        for child, parent, relation in graph.edges(keys=True)
        if relation in _UPWARDS and namespaces.keys() >= {parent, child} and namespaces[parent] == namespaces[child]
    ]
    return Ontology(sorted(namespaces), edges, _aliases(every, set(namespaces)), graph.graph.get("data-version", ""))


def _aliases(every: dict[str, dict[str, Any]], current: set[str]) -> dict[str, list[str]]:
    successors = {term: facts.get("replaced_by", []) for term, facts in every.items() if term not in current}
    successors |= {alias: [term] for term, facts in every.items() for alias in facts.get("alt_id", [])}

    def follow(alias: str) -> list[str]:
        reached = [alias]
        for term in reached:
            reached += [each for each in successors.get(term, []) if each not in reached]
        return [term for term in reached if term in current]

    return {alias: follow(alias) for alias in successors}
