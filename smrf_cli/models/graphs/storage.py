"""SMRF trees as JSON."""

from typing import Any

import numpy as np

from smrf_cli.engine.smrf.kernels.walking import ANSWERS
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.shapes import SHAPES
from smrf_cli.engine.smrf.tree import Address, Leaf, Path, Question, Step, Tree
from smrf_cli.models.graphs.schema import GraphSchema
from smrf_cli.models.storage.fields import require

MOST_VARIABLES = 8  # a file that asks for more is damaged


def export_tree(tree: Tree, address: Address = ()) -> dict[str, Any]:
    question = tree.questions.get(address)
    if question is None:
        return tree.leaves[address]._asdict()
    return _export_question(question) | {"branches": [export_tree(tree, (*address, answer)) for answer in ANSWERS]}


def export_path(path: Path) -> list[dict[str, Any]]:
    return [_export_question(question) | {"answer": answer} for question, answer in path]


def _export_question(question: Question) -> dict[str, Any]:
    return {
        "function": question.mapping.function,
        "attribute": question.mapping.attribute.name,
        "variables": question.mapping.variables,
        "shape": question.shape.name,
        "parameters": question.parameters,
    }


def restore_path(steps: list[dict[str, Any]], schema: GraphSchema) -> Path:
    return tuple(Step(_restore_question(step, schema), ANSWERS[step["answer"]]) for step in steps)


def restore_tree(root: dict[str, Any], schema: GraphSchema) -> Tree:
    tree = Tree()
    pending: list[tuple[Address, dict[str, Any]]] = [((), root)]
    while pending:
        address, node = pending.pop()
        if "branches" in node:
            require(len(node["branches"]) == len(ANSWERS), "a question has three branches")
            tree.questions[address] = _restore_question(node, schema)
            pending += [((*address, answer), branch) for answer, branch in enumerate(node["branches"])]
        else:
            tree.leaves[address] = Leaf(float(node["probability"]), int(node["positives"]), int(node["negatives"]))
            require(0 <= tree.leaves[address].probability <= 1, "a probability is out of range")
    return tree


def _restore_question(node: dict[str, Any], schema: GraphSchema) -> Question:
    attribute = schema.layout[node["attribute"]]
    mapping = Mapping(node["function"], attribute, tuple(map(int, node["variables"])))
    function = mapping.descriptor
    require(function.suits(attribute), "a mapping does not suit its attribute")
    require(len(set(mapping.variables)) == len(mapping.variables) == function.arity, "wrong number of variables")
    require(all(0 <= variable < MOST_VARIABLES for variable in mapping.variables), "a variable is out of range")
    shape = SHAPES[node["shape"]]
    parameters = np.array(node["parameters"], np.float64)
    require(parameters.ndim == 1 and np.isfinite(parameters).all(), "a parameter is not a number")
    require(shape.suits(mapping), "a shape does not suit its mapping")
    fault = shape.fault(mapping, parameters, len(schema[attribute.name].categories))
    require(not fault, fault)
    return Question(mapping, shape, parameters)
