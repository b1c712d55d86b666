"""Hierarchies and rows' classes, from ARFF declarations, columns of paths, edge lists and ontologies."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy import sparse

from smrf_cli.data.columns import Columns
from smrf_cli.data.containers.hierarchy import ROOT, Hierarchy, indicator_matrix
from smrf_cli.data.formats.arff.header import Attribute
from smrf_cli.data.formats.opening import read_sheet
from smrf_cli.data.formats.text import read_text
from smrf_cli.data.names import find_name
from smrf_cli.errors import InputError, abridge, suggest

GO_TOP_TERMS = {f"GO{colon}{number}" for colon in ("", ":") for number in ("0003674", "0005575", "0008150")}
_UNLABELLED = ("?", "n", "NA")  # "n" is Clus's word
_BETWEEN_LABELS = re.compile(r"\s*[@;|]\s*")


@dataclass
class Vocabulary:
    """A hierarchy, and the other names that rows may use for its classes."""

    hierarchy: Hierarchy
    aliases: dict[str, list[str]] = field(default_factory=dict)  # a retired term without successor has none
    release: str = ""


@contextmanager
def _errors_at(place: Path | str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def split_labels(columns: Columns, name: str, separator: str = "/") -> list[list[str]]:
    cells = columns.text(name).fillna("")
    tidy = {
        cell: [
            separator.join(filter(None, map(str.strip, path.split(separator)))) for path in _BETWEEN_LABELS.split(cell)
        ]
        for cell in cells.unique()
    }
    return [list(filter(None, tidy[cell])) for cell in cells]


def from_declaration(path: Path, attribute: Attribute, form: str | None, separator: str) -> Vocabulary:
    """Only a list in which every item has exactly one slash is taken for edges."""
    odd = next((item for item in attribute.items if item.count("/") != 1), None)
    if form == "tree" or (form is None and odd is not None):
        return Vocabulary(Hierarchy.from_paths(attribute.items, separator))
    with _errors_at(f"{path}, line {attribute.line}"):
        if odd is not None:
            raise InputError(f"'{odd}' is no parent/child edge. Correct it, or use `form: tree`.")
        return Vocabulary(Hierarchy.from_edges(item.partition("/")[::2] for item in attribute.items))


def from_paths(labels: Sequence[list[str]], form: str | None, separator: str) -> Vocabulary:
    """Paths that differ only in letter case take the first spelling."""
    spellings: dict[str, str] = {}
    for path in dict.fromkeys(path for row in labels for path in row if path not in _UNLABELLED):
        prefix = ""
        for step in path.split(separator):
            prefix = spellings.setdefault((prefix + step).casefold(), prefix + step) + separator
    paths = sorted(spellings.values())
    if form == "dag":
        steps = [[ROOT, *path.split(separator)] for path in paths]
        return Vocabulary(Hierarchy.from_edges(edge for path in steps for edge in pairwise(path)))
    return Vocabulary(Hierarchy.from_paths(paths, separator))


def from_edge_list(path: Path) -> Vocabulary:
    sheet = read_sheet(path)
    remedy = "An edge list needs a header with the columns parent and child."
    parents, children = (sheet.text(sheet.require(name, remedy)) for name in ("parent", "child"))
    if children.isna().any():
        raise sheet.error(int(children.isna().argmax()), "child", "the cell is empty. Name a class.")
    with _errors_at(path):
        return Vocabulary(Hierarchy.from_edges(zip(parents.fillna(ROOT), children, strict=True)))


def from_obo(path: Path, labels: Sequence[list[str]]) -> Vocabulary:
    """The terms that rows use, with their ancestors by `is_a` and `part_of` within a namespace."""
    try:
        import obonet
    except ImportError as error:
        raise InputError(f"{path}: reading OBO needs obonet. Run: pip install obonet") from error
    text = read_text(path)
    try:
        graph = obonet.read_obo(io.StringIO(text), ignore_obsolete=False)
    except (ValueError, KeyError) as error:
        raise InputError(f"{path}: this is not valid OBO ({error}). Download it again.") from error
    terms = {term: facts for term, facts in graph.nodes(data=True) if facts.get("is_obsolete") != "true"}
    aliases = {term: facts.get("replaced_by", []) for term, facts in graph.nodes(data=True) if term not in terms}
    aliases |= {alias: [term] for term, facts in terms.items() for alias in facts.get("alt_id", [])}
    aliases = {alias: [term for term in each if term in terms] for alias, each in aliases.items()}
    edges = [
        (parent, child)
        for child, parent, relation in graph.edges(keys=True)
        if relation in ("is_a", "part_of")
        and terms.keys() >= {parent, child}
        and terms[parent].get("namespace") == terms[child].get("namespace")
    ]
    with _errors_at(path):
        whole = Hierarchy.from_edges(edges, sorted(terms))
    used = {
        whole.places[term] for row in labels for label in row for term in aliases.get(label, [label]) if term in terms
    }
    kept = {whole.names[place] for place in whole.close(indicator_matrix([used], len(terms))).indices}
    hierarchy = Hierarchy.from_edges([edge for edge in edges if edge[1] in kept], sorted(kept))
    return Vocabulary(hierarchy, aliases, graph.graph.get("data-version", ""))


def from_annotations(path: Path, keys: Sequence[str]) -> list[list[str]]:
    """Each key's labels, from a table with keys in its first column and labels in its second."""
    sheet = read_sheet(path)
    if len(sheet.names) < 2:
        raise InputError(f"{path}: annotations need two columns, the row's key and then its class.")
    labels: dict[str, list[str]] = {}
    for key, some in zip(sheet.text(sheet.names[0]), split_labels(sheet, sheet.names[1]), strict=True):
        labels.setdefault(key, []).extend(some)
    return [labels.get(key, []) for key in keys]


def resolve_labels(
    columns: Columns, name: str, labels: Sequence[list[str]], vocabulary: Vocabulary, separator: str
) -> tuple[sparse.csr_array, np.ndarray]:
    """The rows' classes with their ancestors, and which rows are unlabelled."""
    hierarchy, retired = vocabulary.hierarchy, []
    rows: list[list[int]] = []
    for row, given in enumerate(labels):
        rows.append([])
        for label in given:
            if label in hierarchy.places:
                rows[-1].append(hierarchy.places[label])
            elif label in vocabulary.aliases:
                rows[-1] += [hierarchy.places[term] for term in vocabulary.aliases[label]]
                retired += [] if vocabulary.aliases[label] else [label]
            elif label not in _UNLABELLED:
                # In a graph, a path stands for its last class.
                last = (
                    label.rpartition(separator)[2]
                    if not any(separator in each for each in hierarchy.names[:50])
                    else label
                )
                known = last if last in hierarchy.places else find_name(last, hierarchy.names)
                if known is None:
                    raise columns.error(
                        row, name, f"'{label}' is not in the hierarchy. {suggest(label, hierarchy.names, 5)}"
                    )
                rows[-1].append(hierarchy.places[known])
    if retired:
        warnings.warn(
            f"{len(retired)} annotations to obsolete terms are dropped: {abridge(sorted(set(retired)))}", stacklevel=2
        )
    return hierarchy.close(indicator_matrix(rows, len(hierarchy.names))), np.array([not row for row in rows])
