"""Strongly connected parts and reachability, on graphs whose nodes are 0 to n - 1."""

from __future__ import annotations

from collections.abc import Iterable, Sequence


def components(successors: Sequence[Iterable[int]], roots: Iterable[int] | None = None) -> list[list[int]]:
    """The strongly connected parts that the roots reach, each listed after every part that it leads to (Tarjan)."""
    size = len(successors)
    low = [0] * size
    finished = size + 1
    stack: list[int] = []
    parts = []
    for root in range(size) if roots is None else roots:
        if low[root]:
            continue
        stack.append(root)
        low[root] = 1
        walk = [(root, 1, iter(successors[root]))]
        while walk:
            node, place, ahead = walk[-1]
            for target in ahead:
                if not low[target]:
                    stack.append(target)
                    low[target] = len(stack)
                    walk.append((target, len(stack), iter(successors[target])))
                    break
                if low[target] < low[node]:
                    low[node] = low[target]
            else:
                walk.pop()
                if low[node] == place:
                    parts.append(stack[place - 1 :])
                    del stack[place - 1 :]
                    for member in parts[-1]:
                        low[member] = finished
                elif low[node] < low[walk[-1][0]]:
                    low[walk[-1][0]] = low[node]
    return parts


def reachable(successors: Sequence[Iterable[int]], roots: Iterable[int]) -> set[int]:
    seen = set(roots)
    frontier = list(seen)
    while frontier:
        for target in successors[frontier.pop()]:
            if target not in seen:
                seen.add(target)
                frontier.append(target)
    return seen


def predecessors(successors: Sequence[Iterable[int]]) -> list[list[int]]:
    result: list[list[int]] = [[] for _ in successors]
    for node, targets in enumerate(successors):
        for target in targets:
            result[target].append(node)
    return result
