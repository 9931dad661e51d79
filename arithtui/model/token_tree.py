"""The tokens in a cache, as a tree: sequences share the slots of their common beginning."""

from collections.abc import Sequence

ROOT = -1


class TokenTree:
    def __init__(self) -> None:
        self.edges: list[tuple[int, int]] = []  # for each slot: its parent's slot and its token
        self._slots: dict[tuple[int, int], int] = {}

    def __len__(self) -> int:
        return len(self.edges)

    def path(self, tokens: Sequence[int]) -> list[int]:
        """The slots of the longest beginning of `tokens` that is here."""
        path, slot, slots = [], ROOT, self._slots
        for token in tokens:
            if (slot := slots.get((slot, token), ROOT)) == ROOT:
                break
            path.append(slot)
        return path

    def extend(self, path: list[int], tokens: Sequence[int], first_new: int) -> list[int]:
        """The slots of all `tokens`. Past `path`, only slots from `first_new` on are shared."""
        path = list(path)
        for token in tokens[len(path) :]:
            edge = (path[-1] if path else ROOT, token)
            if self._slots.get(edge, ROOT) < first_new:
                self._slots[edge] = len(self.edges)
                self.edges.append(edge)
            path.append(self._slots[edge])
        return path

    def keep(self, slots: list[int]) -> dict[int, int]:
        """Drop all but the sorted `slots`, and say where each has moved."""
        moved = {old: new for new, old in enumerate(slots)} | {ROOT: ROOT}
        self.edges = [(moved[self.edges[old][0]], self.edges[old][1]) for old in slots]
        self._slots = {edge: slot for slot, edge in enumerate(self.edges)}
        return moved
