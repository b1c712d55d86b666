"""Drawing a molecule's skeletal formula, with its marked atoms. Lengths are in bonds."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Circle, Patch

from smrf_cli.models.description import DrawnAtom, DrawnBond, Explanation, Structure

# The usual ones, dark enough to read on white.
ELEMENT_COLORS = {
    "N": "#1F3FBF", "O": "#D01010", "S": "#9A7D00", "P": "#C86400", "F": "#0A8A8A", "Cl": "#118811", "Br": "#8A3A10",
    "I": "#7A1FA2",
}  # fmt: skip
INK = "0.1"
HIGHLIGHTS = ["#FFD98A", "#A9DBF7", "#A8E6CB", "#F0C0DB", "#D9D2F5", "#DDDDDD"]
HIGHLIGHT_RADIUS = 0.36
LAYER_WIDTH = 0.13
LONGEST_WRITTEN_MARK = 5  # characters
LEGEND_CHARACTERS = 60
LINE_GAP = 0.17  # between the lines of one bond
INNER_TRIM = 0.15  # from each end of a ring's inner line
SYMBOL_CLEARANCE = 0.3
SYMBOL_HEIGHT = 0.5
LETTER_WIDTH = 0.34
MARK_DISTANCE = 0.42
MARGIN = 1.0
LEAST_SPAN = 9  # of a panel, so that a small molecule is not blown up
PANEL_POINTS = 290  # about a panel's width; the true one is known only once the figure is laid out
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SUPERSCRIPTS = str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")


def draw_structure(panel: Axes, scene: Explanation) -> None:
    assert scene.structure is not None
    formula = _Formula(scene.structure, np.array([each.path[-1] for each in scene.objects]))
    formula.draw_bonds(panel)
    formula.draw_symbols(panel)
    formula.draw_marks(panel, [each.mark for each in scene.objects])
    panel.update_datalim(formula.corners)


class _Formula:
    def __init__(self, structure: Structure, places: np.ndarray) -> None:
        self.atoms = structure.atoms
        self.bonds = structure.bonds
        self.places = places
        self.neighbours: dict[int, list[int]] = defaultdict(list)
        for bond in self.bonds:
            self.neighbours[bond.source].append(bond.target)
            self.neighbours[bond.target].append(bond.source)
        spans = np.maximum(np.ptp(places, axis=0) + MARGIN, [LEAST_SPAN, 0])
        middle = (places.min(axis=0) + places.max(axis=0)) / 2
        self.corners = [middle - spans / 2, middle + spans / 2]
        self.bond_points = PANEL_POINTS / (spans.max() + 2 * MARGIN)

    def _is_written(self, index: int) -> bool:
        """A carbon is a corner, unless it is charged, alone, or between two double bonds in a straight line."""
        atom = self.atoms[index]
        doubles = sum(each.bond == "double" and index in (each.source, each.target) for each in self.bonds)
        return atom.element != "C" or bool(atom.charge) or not self.neighbours[index] or doubles > 1

    def _free_direction(self, index: int) -> np.ndarray:
        """The middle of that gap between its bonds which has the fewest atoms near."""
        if not self.neighbours[index]:
            return np.array([1.0, 0.0])
        across, up = (self.places[self.neighbours[index]] - self.places[index]).T
        angles = np.sort(np.arctan2(up, across))
        middles = angles + np.diff(angles, append=angles[0] + 2 * np.pi) / 2
        directions = np.column_stack([np.cos(middles), np.sin(middles)])
        distances = np.linalg.norm((self.places[index] + directions)[:, None] - self.places, axis=2)
        return directions[np.exp(-distances).sum(axis=1).argmin()]

    def draw_bonds(self, panel: Axes) -> None:
        lines = [line for bond in self.bonds for line in self._lines(bond)]
        styles = [(0, (2, 1.5)) if is_dashed else "solid" for _, is_dashed in lines]
        if lines:
            segments = [ends for ends, _ in lines]
            panel.add_collection(LineCollection(segments, linestyles=styles, colors=INK, linewidths=1.1, zorder=2))

    def _lines(self, bond: DrawnBond) -> Iterator[tuple[np.ndarray, bool]]:
        """The ends of each, and whether it is dashed."""
        atoms = [bond.source, bond.target]
        ends = self.places[atoms]
        step = ends[1] - ends[0]
        along = step / max(float(np.linalg.norm(step)), 1e-9)
        inwards = np.array([along, -along])
        aside = LINE_GAP * np.array([-along[1], along[0]])
        trims = np.array([[SYMBOL_CLEARANCE * self._is_written(each)] for each in atoms])
        main = ends + trims * inwards
        if bond.bond == "double" and bond.ring_centre is None:
            yield main + aside / 2, False
            yield main - aside / 2, False
            return
        yield main, bond.bond not in ("single", "double", "triple", "aromatic")  # such as a dative one
        if bond.bond == "triple":
            yield main + aside, False
            yield main - aside, False
        elif bond.bond in ("double", "aromatic"):
            if bond.ring_centre is not None and aside @ (bond.ring_centre - ends[0]) < 0:
                aside = -aside
            yield ends + np.maximum(trims, INNER_TRIM) * inwards + aside, bond.bond == "aromatic"

    def draw_symbols(self, panel: Axes) -> None:
        """The element stands on the atom's place, and its hydrogens on the side that is free."""
        for index, atom in enumerate(self.atoms):
            if not self._is_written(index):
                continue
            style: dict[str, Any] = {
                "size": SYMBOL_HEIGHT * self.bond_points,
                "color": ELEMENT_COLORS.get(atom.element, INK),
            }
            symbol = panel.annotate(atom.element, self.places[index], ha="center", va="center_baseline", **style)
            hydrogens = _hydrogens(atom)
            side = self._hydrogen_side(index)
            after = hydrogens * (side == "right") + _charge(atom)
            # Each is anchored to an edge of the symbol's box.
            if after:
                panel.annotate(after, (1, 0), xycoords=symbol, ha="left", va="bottom", **style)
            if hydrogens and side == "left":
                panel.annotate(hydrogens, (0, 0), xycoords=symbol, ha="right", va="bottom", **style)
            elif hydrogens and side == "above":
                panel.annotate(hydrogens, (0, 0.9), xycoords=symbol, ha="left", va="bottom", **style)
            elif hydrogens and side == "below":
                panel.annotate(hydrogens, (0, 0.1), xycoords=symbol, ha="left", va="top", **style)

    def _hydrogen_side(self, index: int) -> str:
        across, up = self._free_direction(index)
        if len(self.neighbours[index]) > 1 and abs(up) > abs(across):
            return "above" if up > 0 else "below"
        return "left" if across < 0 else "right"

    def draw_marks(self, panel: Axes, marks: list[str]) -> None:
        """Atoms with one mark share a colour, and so do all the lone letters. Long marks stand in a legend."""
        by_mark: dict[str, list[int]] = defaultdict(list)
        for index, mark in enumerate(marks):
            for part in _parts(mark):
                by_mark[part].append(index)
        lone = {mark for mark, atoms in by_mark.items() if len(atoms) == len(mark) == 1}
        groups = {"": sorted({by_mark[mark][0] for mark in lone})} if lone else {}
        groups |= {mark: by_mark[mark] for mark in sorted(by_mark) if mark not in lone}
        layers = np.zeros(len(marks), int)
        legend = {}
        for (mark, atoms), color in zip(groups.items(), cycle(HIGHLIGHTS)):
            self._highlight(panel, atoms, color, layers)
            layers[atoms] += 1
            if mark:
                legend[textwrap.fill(mark, LEGEND_CHARACTERS)] = Patch(facecolor=color)
        if legend:
            panel.legend(legend.values(), legend.keys(), loc="lower left", fontsize=7.5, borderaxespad=0)
        for index in groups.get("", []):
            self._write_mark(panel, ", ".join(part for part in _parts(marks[index]) if part in lone), index)

    def _highlight(self, panel: Axes, atoms: list[int], color: str, layers: np.ndarray) -> None:
        """Where an atom has `layers` already, this one lies around them."""
        for index in atoms:
            radius = HIGHLIGHT_RADIUS + LAYER_WIDTH * layers[index]
            panel.add_patch(Circle(self.places[index], radius, color=color, linewidth=0, zorder=-layers[index]))
        within = [[each.source, each.target] for each in self.bonds if {each.source, each.target} <= set(atoms)]
        width = HIGHLIGHT_RADIUS * self.bond_points
        lines = LineCollection(list(self.places[within]), colors=color, linewidths=width, zorder=-len(HIGHLIGHTS))
        panel.add_collection(lines)

    def _write_mark(self, panel: Axes, mark: str, index: int) -> None:
        direction = self._free_direction(index)
        has_hydrogens_there = self._is_written(index) and self.atoms[index].hydrogens
        place = self.places[index] + (MARK_DISTANCE + LETTER_WIDTH * bool(has_hydrogens_there)) * direction
        across, up = np.round(direction)
        horizontal = {-1: "right", 0: "center", 1: "left"}[across]
        vertical = {-1: "top", 0: "center", 1: "bottom"}[up]
        panel.annotate(mark, place, ha=horizontal, va=vertical, size=8.5, weight="bold", color="#8A4B00", zorder=4)


def _parts(mark: str) -> list[str]:
    """`A, B (12)` is the marks A and B. The atom's number says nothing that the picture does not."""
    bare = re.sub(r" \(\d+\)$", "", mark)
    parts = bare.split(", ")
    return list(filter(None, parts if max(map(len, parts)) <= LONGEST_WRITTEN_MARK else [bare]))


def _hydrogens(atom: DrawnAtom) -> str:
    count = str(atom.hydrogens).translate(_SUBSCRIPTS) if atom.hydrogens > 1 else ""
    return f"H{count}" if atom.hydrogens else ""


def _charge(atom: DrawnAtom) -> str:
    size = str(abs(atom.charge)) if abs(atom.charge) > 1 else ""
    return f"{size}{'+' if atom.charge > 0 else '-'}".translate(_SUPERSCRIPTS) if atom.charge else ""
