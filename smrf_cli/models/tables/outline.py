"""A tree in brief: its main splits, with the leaves below each end taken together."""

import numpy as np

from smrf_cli.data.containers.targets import TargetSchema
from smrf_cli.models.description import Node
from smrf_cli.models.tables.profiles import Clusters
from smrf_cli.models.tables.traits import Traits, share_text
from smrf_cli.models.tables.tree_view import TreeView


def outline(view: TreeView, schema: TargetSchema, clusters: Clusters, most_ends: int) -> Node:
    """From the root, the split that explains most is added, until there are so many ends."""
    ends = [0]
    splits: list[int] = []
    while len(ends) < most_ends and (tests := [node for node in ends if not view.is_leaf(node)]):
        splits.append(max(tests, key=lambda node: clusters.explained[node]))
        ends.remove(splits[-1])
        ends += view.children(splits[-1])
    profile = clusters.profile.pooled(view.lineage, ends)
    traits = Traits(profile, schema)
    rows = view.lineage.totals(clusters.rows)

    def describe(node: int, answer: str) -> Node:
        if node in splits:
            children = list(map(describe, view.children(node), ("yes", "no")))
            explained = share_text(clusters.explained[node])
            text = view.condition(node).text
            return Node(role="question", text=text, answer=answer, explained=explained, children=children)
        place = ends.index(node)
        end = traits.describe(place, np.nan_to_num(profile.means[place]))
        end.answer = answer
        end.detail = f"({rows[node]:,} {'row' if rows[node] == 1 else 'rows'})"
        return end

    root = describe(0, "")
    root.notes = [
        f"In training, these splits explain {share_text(clusters.explained[splits].sum())} of the variance, and all "
        f"the tree's splits {share_text(clusters.explained.sum())}.",
        traits.selection_in_words(),
    ]
    root.legend = traits.bars_in_words("SD")
    return root
