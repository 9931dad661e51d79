"""Sharing a tree's branches out over lanes, so that cost is linear in their number.

A token attends over its own lane, and over the trunk if there is one. Branches that differ little
share a lane, under a mask. One that has much of its own gets a lane, with a copy of what it shares.
"""

from collections.abc import Sequence

import numpy as np

from arithtui.model.token_tree import Branch

_SPARE = 16  # nodes that any lane may hold besides its longest branch
_UNSEEN = 2**30  # the position of a node that is not on a branch


class Lane:
    def __init__(self, branch: Branch) -> None:
        self.branches = [branch]
        self.nodes = np.sort(branch.in_lane)  # one in each slot
        self._longest = len(self.nodes)

    def admit(self, branch: Branch, always: bool = False) -> bool:
        """Take a branch, unless passing over each other's nodes would cost more than a copy."""
        nodes = branch.in_lane
        extra = nodes[self.nodes.take(self.nodes.searchsorted(nodes), mode="clip") != nodes]
        shared = len(nodes) - len(extra)
        longest = max(self._longest, len(nodes))
        if not always and len(self.nodes) + len(extra) - longest > max(_SPARE, shared // 2):
            return False
        self.branches.append(branch)
        self.nodes, self._longest = np.sort(np.append(self.nodes, extra), kind="stable"), longest
        return True

    def distances(self, start: int, stop: int, trunk: int) -> tuple[np.ndarray, np.ndarray]:
        """The nodes from `start` to `stop` that are computed here, and what each of them sees.

        That is [nodes, slots]: how many positions back a slot lies, or less than 0 if it is hidden.
        The first `trunk` slots are the trunk's.
        """
        slots = trunk + self.nodes.searchsorted(stop)
        nodes, distances = [np.empty(0, np.int64)], [np.empty((0, slots), np.int32)]
        for branch in self.branches:
            made = branch.nodes[branch.made]
            if (due := (start <= made) & (made < stop) & (branch.made >= branch.stem)).any():
                positions = np.full(trunk + len(self.nodes), _UNSEEN, np.int32)
                places = np.arange(branch.stem), trunk + self.nodes.searchsorted(branch.in_lane)
                positions[np.concatenate(places)] = np.arange(len(branch.nodes))
                nodes.append(made[due])
                distances.append(branch.made[due, None].astype(np.int32) - positions[:slots])
        order = np.concatenate(nodes).argsort()
        return np.concatenate(nodes)[order], np.concatenate(distances)[order]


def share_out(branches: Sequence[Branch], one_lane: bool = False) -> list[Lane]:
    """Lanes for sorted branches. Each stays where its nodes are, if it can, which saves a copy."""
    kept: dict[int, Lane] = {}
    moving = set()
    for branch in sorted(branches, key=lambda branch: -branch.cached):
        if branch.lane not in kept:
            kept[branch.lane] = Lane(branch)
        elif not kept[branch.lane].admit(branch, always=one_lane):
            moving.add(branch)
    opened: list[Lane] = []
    for branch in branches:
        if branch in moving and not (opened and opened[-1].admit(branch)):
            opened.append(Lane(branch))

    count = len(kept) + len(opened)
    opened.sort(key=lambda lane: len(lane.nodes))  # so that neighbours need little padding
    unplaced = opened + [lane for number, lane in kept.items() if number >= count]
    lanes = [kept.get(number) or unplaced.pop() for number in range(count)]
    for number, lane in enumerate(lanes):
        for branch in lane.branches:
            branch.lane = number
    return lanes
