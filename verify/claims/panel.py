"""The built-in instances, on which every Theorem runs.

Each is here for a slip that the others would let through. The first few have plain numbers, to be checked by hand. The
rest avoid what hides mistakes: equal probabilities, rewards of 0 and 1, and gamma = 1/2, at which gamma = 1 - gamma.
"""

from __future__ import annotations

from functools import cache
from typing import Any

from sympy import log

from verify.api.mdp import MDP
from verify.api.policy import Policy
from verify.claims.instance import Instance, Parameter
from verify.notation import gamma

x, y, z = map(Parameter, "xyz")
_COIN = {"a": x, "b": 1 - x}
_HALF = {x: "1/2"}

_BANDIT = [("s", "a", "end", 1, 1), ("s", "b", "end", 0, 1)]
_LOOP = [("s", "a", "s", 1, 1), ("s", "b", "end", 0, 1)]
_DELAY = [("s", "go", "u", 0, 1), ("u", "a", "end", 1, 1), ("u", "b", "end", 0, 1)]
_TRAP = [("s", "a", "u", 1, 1), ("s", "b", "end", 0, 1), ("u", "stay", "u", 0, 1)]
_FORK = [
    ("s", "a", "u", 2, "1/3"),
    ("s", "a", "u", -1, "1/6"),
    ("s", "a", "v", 0, "1/2"),
    ("s", "b", "v", 1, "3/4"),
    ("s", "b", "lose", -2, "1/4"),
    ("u", "a", "v", -3, 1),
    ("u", "b", "end", 1, 1),
    ("v", "a", "end", 5, 1),
    ("v", "b", "lose", "1/2", 1),
]
_RING = [
    ("s", "a", "u", 2, "2/3"),
    ("s", "a", "end", -1, "1/3"),
    ("s", "b", "s", -1, "1/4"),
    ("s", "b", "end", 3, "3/4"),
    ("u", "a", "s", 4, "1/2"),
    ("u", "a", "s", -2, "1/2"),
    ("u", "b", "end", 1, 1),
]
_THREE = [
    ("s", "a", "u", 1, 1),
    ("s", "b", "end", -2, 1),
    ("s", "c", "s", 3, "1/3"),
    ("s", "c", "end", 0, "2/3"),
    ("u", "a", "s", -1, 1),
    ("u", "b", "end", 4, 1),
]
_ENDLESS = [
    ("s", "a", "s", 1, 1),
    ("s", "b", "u", -1, "2/3"),
    ("s", "b", "s", 0, "1/3"),
    ("u", "a", "s", 3, 1),
    ("u", "b", "u", 2, 1),
]


def _instance(name: str, rows: list[Any], discount: Any, policy: Policy, start: Any = "s") -> Instance:
    terminal = {row[2] for row in rows} & {"end", "lose"}
    return Instance(name, MDP(rows, gamma=discount, start=start, terminal=terminal).under(policy))


@cache
def panel() -> tuple[Instance, ...]:
    two = {"s": _COIN, "u": {"a": y, "b": 1 - y}}
    point = {x: "1/3", y: "3/5"}
    shared = {"s": _COIN, "u": {"a": x * y, "b": 1 - x * y}, "v": {"a": 1 - y**2, "b": y**2}}
    logits = {"s": {"a": x, "b": y, "c": 0}, "u": {"a": z - x, "b": 0}}
    unsupported = {"s": {"a": x, "b": 0, "c": 1 - x}, "u": two["u"]}
    return (
        _instance("bandit", _BANDIT, "1/2", Policy({"s": _COIN}, at=_HALF)),
        _instance("delay", _DELAY, "1/2", Policy({"u": _COIN}, at=_HALF)),
        _instance("loop", _LOOP, "1/2", Policy({"s": _COIN}, at=_HALF)),
        _instance("terminal start", _LOOP, "2/3", Policy({"s": _COIN}, at={x: "1/3"}), start="end"),
        _instance("trap", _TRAP, "1/2", Policy({"s": _COIN}, at=_HALF)),
        _instance("endless", _ENDLESS, "3/4", Policy(two, at=point)),
        _instance("unsupported action", _THREE, "4/5", Policy(unsupported, at=point)),
        _instance("softmax", _THREE, "2/3", Policy.softmax(logits, at={x: log(2), y: log(3), z: 0})),
        _instance("fork", _FORK, "3/4", Policy(shared, at=point)),
        _instance("ring", _RING, "9/10", Policy(two, at=point), start={"s": "1/4", "u": "3/4"}),
        _instance("gamma 0", _RING, 0, Policy(two, at=point)),
        _instance("gamma 1", _RING, 1, Policy(two, at=point)),
        _instance("symbolic loop", _LOOP, gamma, Policy({"s": _COIN})),
        _instance("symbolic ring", _RING, gamma, Policy({**two, "u": Policy.softmax({"u": {"a": y, "b": 0}})["u"]})),
    )
