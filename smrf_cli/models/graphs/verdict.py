"""A concept as its reader meets it: a sentence, how far to trust it, and then the tree."""

import math
from itertools import groupby, pairwise

from smrf_cli.engine.smrf.concepts.judge import LEAST_ODDS
from smrf_cli.engine.smrf.concepts.language import Alternative, Concept
from smrf_cli.engine.smrf.rings import ring_size
from smrf_cli.engine.smrf.tree import Leaf, Path, Tree
from smrf_cli.models.description import Node, Verdict
from smrf_cli.models.graphs.schema import GraphSchema
from smrf_cli.models.graphs.sentences import clause, formula_words, with_letters
from smrf_cli.models.graphs.words import colours_of, describe_step, describe_tree

VERY_STRONG = 150  # odds; from 20 on they are strong (Kass and Raftery, 1995)
LARGEST_PLAIN_POWER = 4  # of ten, in odds that are written out
FEW_GRAPHS = 100  # of a class; docs/smrf-method.md says how many a concept needs
MANY_ATTRIBUTES = 10


def verdict_of(concept: Concept, label: str, schema: GraphSchema) -> Verdict:
    """`label` names the concept's class, as in "Positive" or "Label cat"."""
    shown = concept if concept.branches else concept.unproven
    if shown is None:
        return Verdict(sentence="No concept was found.", found=False, advice=_advice(concept.otherwise, schema))
    link = _link(shown)
    joint = ", or when " if link.endswith("when") else ", or "
    sentence = f"{label} {link} {formula_words(shown.formula, schema, joint)}."
    swatches = {name: code for step in shown.steps for name, code in colours_of(step.question, schema).items()}
    verdict = Verdict(sentence=sentence, coverage=_coverage(shown), evidence=_evidence(shown), swatches=swatches)
    if concept.branches:
        return verdict
    unproven = {"sentence": "No concept was found.", "found": False, "candidate": sentence}
    return verdict.model_copy(update=unproven | {"advice": _advice(concept.otherwise, schema)})


def _link(concept: Concept) -> str:
    """It says "when" or "unless" only if the predicted label does turn on the formula."""
    is_likely = concept.otherwise.probability > 1 / 2
    if all((branch.leaf.probability > 1 / 2) != is_likely for branch in concept.branches):
        return "unless" if concept.inverted else "when"
    return "is less likely when" if concept.inverted else "is more likely when"


def _total(leaves: list[Leaf]) -> Leaf:
    return Leaf(leaves[0].probability, sum(leaf.positives for leaf in leaves), sum(leaf.negatives for leaf in leaves))


def _coverage(concept: Concept) -> str:
    taken = _total([branch.leaf for branch in concept.branches])
    whole = _total([taken, concept.otherwise])
    called = concept.otherwise if concept.inverted else taken
    return (
        f"That covers {called.positives:,} of the {whole.positives:,} training graphs with that label, "
        f"and {called.negatives:,} of the {whole.negatives:,} others."
    )


def _evidence(concept: Concept) -> str:
    assert concept.evidence is not None
    power = abs(concept.evidence) / math.log(10)
    odds = f"{float(f'{10**power:.2g}'):,g}" if power < LARGEST_PLAIN_POWER else f"10^{power:.0f}"
    if concept.evidence < 0:
        return f"Chance explains the labels better, by odds of {odds} to 1."
    if concept.evidence <= math.log(LEAST_ODDS):
        return f"The evidence is too weak: odds of {odds} to 1 against chance, where a concept needs {LEAST_ODDS}."
    strength = "very strong" if concept.evidence > math.log(VERY_STRONG) else "strong"
    return f"The evidence is {strength}: odds of {odds} to 1 against chance, allowing for the search."


def _advice(everything: Leaf, schema: GraphSchema) -> str:
    rarer = min(everything.positives, everything.negatives)
    remedies = []
    if rarer < FEW_GRAPHS:
        remedies.append(f"more graphs (the rarer class has {rarer})")
    if sum(each.kind != "surroundings" for each in schema.attributes) > MANY_ATTRIBUTES:
        remedies.append("fewer attributes (`ignore:`)")
    remedies.append("a column for what you suspect matters")
    return f"Try {', '.join(remedies)}, or `smrf_forest`, which adds up weak evidence."


def describe_learned(learned: Tree | Concept, schema: GraphSchema) -> Node:
    if isinstance(learned, Tree):
        return describe_tree(learned, schema)
    children: list[Node] = []
    for _, sharing in groupby(learned.branches, lambda branch: branch.leaf.probability):
        branches = list(sharing)
        nodes: list[Node] = []
        for branch in branches:
            first, *rest = _alternative_nodes(branch.alternative, schema)
            first.answer = "or" if nodes else "else if" if children else "if"
            nodes += [first, *rest]
        nodes.append(_leaf_node(_total([branch.leaf for branch in branches])))
        for parent, child in pairwise(nodes):
            parent.children = [child]
        children.append(nodes[0])
    otherwise = _leaf_node(learned.otherwise)
    if not children:
        return Node(role="root", text="for each graph", children=[otherwise])
    otherwise.answer = "otherwise"
    whole = _total([learned.otherwise, *(branch.leaf for branch in learned.branches)])
    return Node(role="root", text="for each graph", detail=_counts(whole), children=[*children, otherwise])


def _counts(leaf: Leaf) -> str:
    return f"({leaf.positives} positive and {leaf.negatives} negative graphs)"


def _leaf_node(leaf: Leaf) -> Node:
    return Node(role="leaf", text=f"p = {leaf.probability:.3f}", detail=_counts(leaf), shade=leaf.probability)


def _alternative_nodes(alternative: Alternative, schema: GraphSchema) -> list[Node]:
    nodes: list[Node] = []
    for question, letters in with_letters(alternative):
        if question.is_chain and question.steps and question.witnesses and not ring_size(question.steps):
            own = _chain_nodes(question.steps, schema, letters)
        else:
            regions = [describe_step(step, schema) for step in question.steps if colours_of(step.question, schema)]
            detail = "; ".join(
                f"{each.statement.partition(' is ')[2]} {each.extent}" for each in regions if each.extent
            )
            own = [Node(role="question", text=clause(question, schema, letters), detail=detail)]
        if nodes:
            own[0].answer = "and"
        nodes += own
    return nodes


def _chain_nodes(chain: Path, schema: GraphSchema, letters: str) -> list[Node]:
    nodes = []
    bound = 0
    for step in sorted(chain, key=lambda step: step.question.last_variable):
        while bound <= step.question.last_variable:
            nodes.append(
                Node(role="instantiation", text=f"take {'another' if bound else 'an'} {schema.noun} {letters[bound]}")
            )
            bound += 1
        text, detail = describe_step(step, schema, letters)
        nodes.append(Node(role="question", text=text, detail=detail))
    return nodes
