"""Policies that end with probability 1."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from verify.model.law import Law


def ending_policy(law: Law, allowed: Sequence[Iterable[int]]) -> tuple[list[int], list[int]]:
    """A choice for each state that acts, from those `allowed` it, and the states from which these never lead to an end.

    Each choice may step closer to an end. So if no state is stuck, the policy ends with probability 1.
    """
    owner = {c: s for s, choices in enumerate(allowed) for c in choices}
    entering: list[list[int]] = [[] for _ in law.states]
    for c in owner:
        for target in law.targets[law.first_row[c] : law.first_row[c + 1]]:
            entering[target].append(c)
    policy = [-1] * law.acting
    reached = list(range(law.acting, len(law.states)))
    for target in reached:
        for c in entering[target]:
            if policy[s := owner[c]] < 0:
                policy[s] = c
                reached.append(s)
    return policy, [s for s, c in enumerate(policy) if c < 0]
