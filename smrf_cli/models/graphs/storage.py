"""SMRF trees as JSON."""

from typing import Any

import numpy as np

from smrf_cli.engine.smrf.kernels import walking
from smrf_cli.engine.smrf.mappings import FUNCTIONS, Mapping
from smrf_cli.engine.smrf.tree import Address, Leaf, Path, Question, Step, Tree
from smrf_cli.models.graphs.schema import GraphSchema
from smrf_cli.models.storage.fields import require

SHAPES = {
    "ellipsoid": walking.ELLIPSOID,
    "aligned": walking.ALIGNED,
    "box": walking.BOX,
    "half_space": walking.HALF_SPACE,
    "categories": walking.CATEGORIES,
    "anywhere": walking.ANYWHERE,
}
MOST_VARIABLES = 8


def export_tree(tree: Tree, address: Address = ()) -> dict[str, Any]:
    question = tree.questions.get(address)
    if question is None:
        return tree.leaves[address]._asdict()
    return _export_question(question) | {"branches": [export_tree(tree, (*address, answer)) for answer in range(3)]}


def export_path(path: Path) -> list[dict[str, Any]]:
    return [_export_question(question) | {"answer": answer} for question, answer in path]


def _export_question(question: Question) -> dict[str, Any]:
    return {
        "function": question.mapping.function,
        "attribute": question.mapping.attribute.name,
        "variables": question.mapping.variables,
        "shape": next(name for name, code in SHAPES.items() if code == question.shape),
        "parameters": question.parameters,
    }


def restore_path(steps: list[dict[str, Any]], schema: GraphSchema) -> Path:
    return tuple(Step(_restore_question(step, schema), range(3)[step["answer"]]) for step in steps)


def restore_tree(root: dict[str, Any], schema: GraphSchema) -> Tree:
    tree, pending = Tree(), [((), root)]
    while pending:
        address, node = pending.pop()
        if "branches" in node:
            require(len(node["branches"]) == 3, "a question has three branches")
            tree.questions[address] = _restore_question(node, schema)
            pending += [((*address, answer), branch) for answer, branch in enumerate(node["branches"])]  # type: ignore[misc]
        else:
            tree.leaves[address] = Leaf(float(node["probability"]), int(node["positives"]), int(node["negatives"]))
            require(0 <= tree.leaves[address].probability <= 1, "a probability is out of range")
    return tree


def _restore_question(node: dict[str, Any], schema: GraphSchema) -> Question:
    attribute = schema.layout[node["attribute"]]
    mapping = Mapping(node["function"], attribute, tuple(map(int, node["variables"])))
    function, width = FUNCTIONS[mapping.function], mapping.width
    require(attribute.kind in function.kinds and width, "a mapping does not suit its attribute")
    require(len(set(mapping.variables)) == len(mapping.variables) == function.arity, "wrong number of variables")
    require(all(0 <= variable < MOST_VARIABLES for variable in mapping.variables), "a variable is out of range")
    shape, parameters = SHAPES[node["shape"]], np.array(node["parameters"], np.float64)
    require(parameters.ndim == 1 and np.isfinite(parameters).all(), "a parameter is not a number")
    if shape == walking.CATEGORIES:
        require(parameters[0] == len(parameters) - 1 > 0, "wrong number of categories")
        count = 2 if mapping.function == "same" else len(schema[attribute.name].categories)
        require(np.isin(parameters[1:], range(count)).all(), "unknown category")
    else:
        sizes = {
            walking.BOX: 4 * width,
            walking.ALIGNED: 2 * width,
            walking.ELLIPSOID: width * (width + 1),
            walking.HALF_SPACE: width + 1,
            walking.ANYWHERE: 0,
        }
        require(len(parameters) == sizes[shape], "wrong number of parameters")
    return Question(mapping, shape, parameters)
