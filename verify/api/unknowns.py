"""What a claim about every MDP quantifies over: any function, any second policy, and the ratios of two policies."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import sympy

from verify.api.policy import Policy
from verify.api.vector import Vector
from verify.api.working import Source
from verify.exact import ledger
from verify.model.chain import Chain
from verify.notation import Table, table


class Fresh(sympy.Dummy):  # type: ignore[misc]
    """A symbol that equals no other, and prints as its plain name."""

    def _sympystr(self, printer: Any) -> str:
        return str(self.name)


def _maker(chain: Chain, name: str) -> Callable[..., Fresh]:
    """Names are kept apart too, so that a report is not ambiguous."""
    taken = {symbol.name for symbol in (*chain.symbols, *chain.policy.point)}

    def make(*key: Any) -> Fresh:
        spelt = "_".join(map(str, (name, *key)))
        while spelt in taken:
            spelt += "'"
        taken.add(spelt)
        return Fresh(spelt)

    return make


def any_function(chain: Chain, name: str, ends: Any, actions: bool) -> Table:
    law, fresh = chain.model.law, _maker(chain, name)
    if actions:
        pairs = [(state, law.actions[c]) for s, state in enumerate(law.states) for c in law.choices(s)]
        return table({pair: fresh(*pair) for pair in pairs}, name, after=ends)
    free = [ends is None or not law.is_terminal(s) for s in range(len(law.states))]
    return table({state: fresh(state) if is_free else ends for state, is_free in zip(law.states, free)}, name)


def any_policy(chain: Chain, name: str) -> Policy:
    law, fresh, rows = chain.model.law, _maker(chain, name), {}
    for s, state in enumerate(law.states):
        if actions := [law.actions[c] for c in law.choices(s)]:
            symbols = [fresh(state, action) for action in actions[:-1]]
            rows[state] = dict(zip(actions, [*symbols, 1 - sympy.Add(*symbols)]))
    return Policy(rows)


def ratio(chain: Chain, target: Policy | Mapping[Any, Any]) -> Table:
    given = (target if isinstance(target, Policy) else Policy(target))._table
    # Only the target's probabilities count. Its point has nothing to say about this model.
    other = Chain(chain.model, replace(given, family=given.probabilities, point={}))
    law, mine = chain.model.law, chain.model_probability
    ratios = {
        (state, law.actions[c]): other.probability[c] / mine[c]
        for s, state in enumerate(law.states)
        for c in law.choices(s)
        if mine[c]
    }
    with ledger.recording([*chain.conditions, *other.conditions]):
        return table(Vector(ratios, ratios.__getitem__, Source("rho")), "rho", after=1)
