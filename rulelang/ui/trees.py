"""A hierarchy as the page shows it: one branch at a time, with the hits of each node."""

from collections import Counter

from rulelang.ir.hierarchies import Hierarchy
from rulelang.ui.replies import Branch
from rulelang.values.text import nfc


def branch(
    hierarchy: Hierarchy, above: str | None, hits: Counter[tuple[str, str]] | None, only_hits: bool, most: int
) -> Branch:
    """The first nodes below the node `above`, or those at the top. `hits` are by hierarchy and node."""
    parent = None if above is None else hierarchy.positions.get(nfc(above), -1)
    own = {
        at: None if hits is None else hits[hierarchy.title, hierarchy.nodes[at]]
        for at, each in enumerate(hierarchy.parents)
        if each == parent
    }
    shown, children = [at for at in own if own[at] or not only_hits], Counter(hierarchy.parents)
    return {
        "size": len(shown),
        "nodes": [
            {
                "name": hierarchy.nodes[at],
                "row": hierarchy.lines[at],
                "hits": own[at],
                "children": children[at],
            }
            for at in shown[:most]
        ],
    }
