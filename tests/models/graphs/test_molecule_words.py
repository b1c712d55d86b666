"""Sentences about molecules, and their frames."""

from dataclasses import replace

import numpy as np
import pytest

from smrf_cli import SMRFTreeClassifier, read_smiles
from smrf_cli.data.options import GraphOptions
from smrf_cli.engine.smrf.concepts.language import GraphQuestion, Neighbour, Pattern
from smrf_cli.engine.smrf.kernels.walking import NO, YES
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.shapes import CATEGORIES, ELLIPSOID, HALF_SPACE, SIGN
from smrf_cli.engine.smrf.tree import Question, Step
from smrf_cli.models.graphs.base import encode_training
from smrf_cli.models.graphs.sentences import clause
from smrf_cli.models.graphs.words import state

MOLECULES = read_smiles(["Clc1ccncc1", "CC=O", "C1CC1N"])
SCHEMA, _ = encode_training(MOLECULES, GraphOptions.model_validate({}))


def step(name, shape, parameters, answer=YES, function="value", variables=(0,)):
    return Step(Question(Mapping(function, SCHEMA.layout[name], variables), shape, np.array(parameters, float)), answer)


def level(name, value, **others):
    return step(name, CATEGORIES, [1, SCHEMA[name].categories.index(value)], **others)


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        (("ring size", HALF_SPACE, [1, 1.5]), "is in no ring"),
        (("ring size", HALF_SPACE, [1, 1.5], NO), "is in a ring"),
        (("ring size", HALF_SPACE, [1, 5.5]), "is in no ring or in one of at most 5 atoms"),
        (("ring size", HALF_SPACE, [-1, -4]), "has a smallest ring of at least 4 atoms"),
        (("ring size", ELLIPSOID, [4, 0.8]), "is in a ring of at most 5 atoms"),
        (("ring size", ELLIPSOID, [5, 2], NO), "is in no ring or in one of at most 4 atoms or has a smallest ring of "
         "at least 6 atoms"),
        (("hydrogens", HALF_SPACE, [2, 1]), "has no hydrogens"),
        (("hydrogens", ELLIPSOID, [1, 2]), "has exactly 1 hydrogen"),
        (("number of links", HALF_SPACE, [-2, -5]), "has at least 3 neighbours"),
    ],
)  # fmt: skip
def test_whole_numbers(asked, words):
    assert state(step(*asked), SCHEMA) == f"A {words}"


def test_atoms_are_named_as_chemists_name_them():
    own = level("element", "N"), step("ring size", HALF_SPACE, [-1, -1])
    path = (
        level("link's bond", "single", function="link", variables=(0, 1)),
        step("hydrogens", SIGN, [0, 1], function="order", variables=(0, 1)),
        level("element", "C", variables=(1,)),
        level("aromatic", "yes", variables=(1,)),
    )
    assert clause(GraphQuestion(Pattern(own, (Neighbour(path),))), SCHEMA) == (
        "an N atom in a ring has an aromatic C atom single-bonded to it and with more hydrogens"
    )


@pytest.mark.parametrize("given", [None, True])
def test_the_frame_of_molecules_counts_only_if_asked_for(given):
    molecules = read_smiles(["CCO"] * 40)
    labels = np.arange(40) % 2
    places = np.tile([[0, 0, 1], [1, 0, 1], [1, 1, 2]], (40, 1)) + 10.0 * labels[molecules.owners, None]
    placed = replace(molecules, objects=molecules.objects.assign(**dict(zip("xyz", places.T, strict=True))))
    tree = SMRFTreeClassifier(world_coordinates=given, random_state=0).fit(placed, labels)
    assert tree.verdicts()[""].found == bool(given)
