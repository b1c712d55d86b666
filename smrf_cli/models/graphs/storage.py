"""SMRF trees and concepts as JSON."""

from typing import Any

import numpy as np

from smrf_cli.engine.smrf.concepts.language import Branch, Concept, GraphQuestion, Neighbour, Pattern
from smrf_cli.engine.smrf.kernels.walking import ANSWERS
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.shapes import SHAPES
from smrf_cli.engine.smrf.tree import Address, Leaf, Path, Question, Step, Tree, variable_count
from smrf_cli.models.graphs.schema import GraphSchema
from smrf_cli.models.storage.fields import require

MOST_VARIABLES = 8  # a file that asks for more is damaged


def export_learned(learned: Tree | Concept) -> dict[str, Any]:
    return _export_tree(learned) if isinstance(learned, Tree) else _export_concept(learned)


def restore_learned(stored: dict[str, Any], schema: GraphSchema) -> Tree | Concept:
    return _restore_concept(stored, schema) if "otherwise" in stored else _restore_tree(stored, schema)


def _export_concept(concept: Concept) -> dict[str, Any]:
    return {
        "alternatives": [
            {"questions": list(map(_export_graph_question, alternative)), "leaf": leaf._asdict()}
            for alternative, leaf in concept.branches
        ],
        "otherwise": concept.otherwise._asdict(),
        "evidence": concept.evidence,
        "unproven": concept.unproven and _export_concept(concept.unproven),
    }


def _export_graph_question(question: GraphQuestion) -> dict[str, Any]:
    rival = None if question.rival is None else _export_pattern(question.rival)
    return question._asdict() | {"pattern": _export_pattern(question.pattern), "rival": rival}


def _export_pattern(pattern: Pattern) -> dict[str, Any]:
    neighbours = [{"steps": export_path(path), "present": present} for path, present in pattern.neighbours]
    return {"own": export_path(pattern.own), "neighbours": neighbours}


def _restore_concept(stored: dict[str, Any], schema: GraphSchema) -> Concept:
    branches = tuple(
        Branch(
            tuple(_restore_graph_question(each, schema) for each in branch["questions"]), _restore_leaf(branch["leaf"])
        )
        for branch in stored["alternatives"]
    )
    require(all(branch.alternative for branch in branches), "an alternative has no question")
    evidence = float(stored["evidence"]) if branches else None
    require(evidence is None or np.isfinite(evidence), "the evidence is not a number")
    unproven = stored["unproven"] and _restore_concept(stored["unproven"], schema)
    require(not unproven or unproven.branches, "a candidate has no question")
    return Concept(branches, _restore_leaf(stored["otherwise"]), evidence, unproven or None)


def _restore_graph_question(stored: dict[str, Any], schema: GraphSchema) -> GraphQuestion:
    require(isinstance(stored["least"], int) and 0 < stored["least"] < 2**31, "a count is out of range")
    share = float(stored.get("share", 0))
    require(0 <= share <= 1 and (not share or stored["rival"] == _export_pattern(Pattern())), "a share is out of range")
    return GraphQuestion(
        pattern=_restore_pattern(stored["pattern"], schema),
        least=stored["least"],
        exact=_flag(stored["exact"]),
        rival=None if stored["rival"] is None else _restore_pattern(stored["rival"], schema),
        negated=_flag(stored["negated"]),
        share=share,
    )


def _restore_pattern(stored: dict[str, Any], schema: GraphSchema) -> Pattern:
    own = restore_path(stored["own"], schema)
    neighbours = [
        Neighbour(restore_path(each["steps"], schema), _flag(each["present"])) for each in stored["neighbours"]
    ]
    require(variable_count(own) <= 1, "a variable is out of range")
    require(all(variable_count(each.path) > 1 for each in neighbours), "a neighbour has no question")
    return Pattern(own, tuple(neighbours))


def _flag(stored: Any) -> bool:
    require(isinstance(stored, bool), "a flag is neither true nor false")
    return stored


def _restore_leaf(stored: dict[str, Any]) -> Leaf:
    leaf = Leaf(float(stored["probability"]), int(stored["positives"]), int(stored["negatives"]))
    require(0 <= leaf.probability <= 1, "a probability is out of range")
    return leaf


def _export_tree(tree: Tree, address: Address = ()) -> dict[str, Any]:
    question = tree.questions.get(address)
    if question is None:
        return tree.leaves[address]._asdict()
    return _export_question(question) | {"branches": [_export_tree(tree, (*address, answer)) for answer in ANSWERS]}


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


def _restore_tree(root: dict[str, Any], schema: GraphSchema) -> Tree:
    tree = Tree()
    pending: list[tuple[Address, dict[str, Any]]] = [((), root)]
    while pending:
        address, node = pending.pop()
        if "branches" in node:
            require(len(node["branches"]) == len(ANSWERS), "a question has three branches")
            tree.questions[address] = _restore_question(node, schema)
            pending += [((*address, answer), branch) for answer, branch in enumerate(node["branches"])]
        else:
            tree.leaves[address] = _restore_leaf(node)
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
