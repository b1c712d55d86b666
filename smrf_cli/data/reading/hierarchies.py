"""Hierarchies and rows' classes, from ARFF declarations, columns of paths, edge lists and ontologies."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from pathlib import Path

import numpy as np
from scipy import sparse

from smrf_cli.data.containers.hierarchy import ROOT, Hierarchy, indicator_matrix
from smrf_cli.data.formats.arff.header import ArffAttribute
from smrf_cli.data.formats.obo import read_obo
from smrf_cli.data.formats.opening import open_sheet
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.names import find_name
from smrf_cli.data.options import FileOptions
from smrf_cli.data.typing.categories import category_name
from smrf_cli.data.typing.cells import MISSING_WORDS, is_list
from smrf_cli.data.typing.columns import category_words
from smrf_cli.errors import InputError, abridge, suggest

GO_TOP_TERMS = {f"GO{colon}{number}" for colon in ("", ":") for number in ("0003674", "0005575", "0008150")}
_UNLABELLED = ("?", "n")  # "n" is Clus's word
_BETWEEN_LABELS = "@;|"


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


def split_labels(sheet: Sheet, name: str, separator: str = "/") -> list[list[str]]:
    """Each row's classes. The separator of a path's levels never divides classes."""

    def tidy(paths: Iterable[str]) -> list[str]:
        joined = (separator.join(filter(None, map(str.strip, path.split(separator)))) for path in paths)
        return list(filter(None, joined))

    cells = sheet.cells(name)
    if is_list(cells.values.type):
        return [tidy(category_name(each) for each in row or [] if each is not None) for row in cells.values.to_pylist()]
    marks = [re.escape(mark) for mark in _BETWEEN_LABELS if mark not in separator]
    between = re.compile("|".join([*marks, r"(?<=\d),\s*(?=[A-Z]+:\d)"]))  # a comma only between terms such as GO:123
    labels = [tidy(between.split(word or "")) for word in category_words(cells).to_pylist()] + [[]]
    return [labels[code] for code in cells.vocabulary.codes.tolist()]


def from_declaration(path: object, attribute: ArffAttribute, form: str | None, separator: str) -> Vocabulary:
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
        for step in filter(None, _assigned_part(path, separator).split(separator)):
            prefix = spellings.setdefault((prefix + step).casefold(), prefix + step) + separator
    paths = sorted(spellings.values())
    if form == "dag":
        steps = [[ROOT, *path.split(separator)] for path in paths]
        return Vocabulary(Hierarchy.from_edges(edge for path in steps for edge in pairwise(path)))
    return Vocabulary(Hierarchy.from_paths(paths, separator))


def _assigned_part(path: str, separator: str) -> str:
    """A lineage ends in NA for each rank that is not assigned."""
    steps = path.split(separator)
    while steps and steps[-1] in MISSING_WORDS:
        steps.pop()
    return separator.join(steps)


def _without_padding(path: str, separator: str) -> str:
    """In Clus's files, a level 0 ends a path."""
    return separator.join(takewhile(lambda step: step != "0", path.split(separator)))


def from_edge_list(path: Path, options: FileOptions) -> Vocabulary:
    sheet = open_sheet(path, options)
    remedy = "An edge list needs a header with the columns parent and child."
    parent_column, child_column = (sheet.require(name, remedy) for name in ("parent", "child"))
    children = sheet.keys(child_column)
    # Above a top class stands a gap, or a word for one that names no class.
    parents = sheet.text(parent_column)
    gaps = {None, *MISSING_WORDS} - set(children)
    with _errors_at(path):
        edges = zip((ROOT if parent in gaps else parent for parent in parents), children, strict=True)
        return Vocabulary(Hierarchy.from_edges(edges))


def from_obo(path: Path, labels: Sequence[list[str]]) -> Vocabulary:
    """The terms that rows use, with their ancestors."""
    terms, edges, aliases, release = read_obo(path)
    with _errors_at(path):
        whole = Hierarchy.from_edges(edges, terms)
    named = {term for row in labels for label in row for term in aliases.get(label, [label])}
    used = [whole.places[term] for term in named if term in whole.places]
    kept = {whole.names[place] for place in whole.close(indicator_matrix([used], len(terms))).indices}
    hierarchy = Hierarchy.from_edges([edge for edge in edges if edge[1] in kept], sorted(kept))
    return Vocabulary(hierarchy, aliases, release)


def resolve_labels(
    sheet: Sheet, name: str, labels: Sequence[list[str]], vocabulary: Vocabulary, separator: str
) -> tuple[sparse.csr_array, np.ndarray]:
    """The rows' classes with their ancestors, and which rows are unlabelled."""
    hierarchy = vocabulary.hierarchy
    names_are_paths = any(separator in each for each in hierarchy.names)
    retired = []
    rows: list[list[int]] = []
    for row, given in enumerate(labels):
        rows.append([])
        for written in given:
            label = written if written in hierarchy.places else _assigned_part(written, separator)
            if label not in hierarchy.places and (unpadded := _without_padding(label, separator)) in hierarchy.places:
                label = unpadded
            if label in hierarchy.places:
                rows[-1].append(hierarchy.places[label])
            elif label in vocabulary.aliases:
                rows[-1] += [hierarchy.places[term] for term in vocabulary.aliases[label]]
                retired += [] if vocabulary.aliases[label] else [label]
            elif label not in (*_UNLABELLED, *MISSING_WORDS):
                # In a graph, a path stands for its last class.
                last = label if names_are_paths else label.rpartition(separator)[2]
                known = last if last in hierarchy.places else find_name(last, hierarchy.names)
                if known is None:
                    advice = suggest(label, hierarchy.names, 5)
                    raise sheet.error(row, name, f"'{label}' is not in the hierarchy. {advice}")
                rows[-1].append(hierarchy.places[known])
    if retired:
        message = f"{len(retired)} annotations to obsolete terms are dropped: {abridge(sorted(set(retired)))}"
        warnings.warn(message, stacklevel=2)
    return hierarchy.close(indicator_matrix(rows, len(hierarchy.names))), np.array([not row for row in rows])
