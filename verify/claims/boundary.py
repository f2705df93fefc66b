"""When an identity on the generic MDPs also holds where some transition masses are 0.

A generic MDP has positive masses, so it always ends, and an identity there is one of rational functions. It passes to
a model with zero masses if both sides are continuous on the way there. Actions that the policy never takes need no
limit, since each pattern of them is a shape of its own. What is continuous:

- with gamma < 1, whatever solves a Bellman equation, since I - gamma P stays invertible;
- if the episode ends, whatever concerns the start alone, and sums over its trajectories that have no running product.
  Let the states that it cannot reach keep some mass of ending while the others go to their limit: the chain is
  transient throughout. Then move those states, on which such a quantity does not depend.

Nothing else is taken to be continuous: not rows or paths one by one, and not a second policy, which may never end.
"""

from __future__ import annotations

import sympy

from verify import notation
from verify.api.mdp import MDP
from verify.api.process import Process
from verify.api.working import Quantity, Source
from verify.claims import propositions
from verify.claims.branching import (
    attributes_read,
    classes_used,
    collects_keys,
    ignores_argument,
    may_branch,
    toolkit_used,
)
from verify.claims.hypotheses import discounted, terminates
from verify.claims.scope import UNREAD
from verify.claims.theorem import Claim
from verify.claims.verdict import Finding
from verify.exact import ledger, reals

_EITHER = {"J", "gradient", "occupancy"}
_ENDING = {"expect", "variance"}
_DISCOUNTED = {"values", "action_values", "advantages"}
_HARMLESS = {"gamma", "parameters", "mdp", "states", "actions", "bellman", "any_function", "probability", "score"}
_WORDS = {propositions.__name__, notation.__name__}
_OWNERS = (MDP, Process, sympy.Expr)
_BY_PATH = {propositions.on_every_path.__name__}
_JUMPS = {"sign", "Piecewise", "KroneckerDelta", "Heaviside"}
"""Where every mass is positive these may be constant, and still jump at 0."""


def obstacle(claim: Claim, finding: Finding) -> str:
    """Why a claim that holds on a generic MDP may still fail at zero masses. Empty if it cannot."""
    if may_branch(claim.statement):
        return "the claim branches"
    if collects_keys(claim.statement):
        return "the claim builds a dict, whose keys could merge"
    if ignores_argument(claim.statement):
        return UNREAD
    if not finding.by_identity:
        return "the claim is not an identity"
    used = attributes_read(claim.statement)
    # SymPy's methods, such as diff and subs, act on a formula, and mean something else for a number.
    unknown = {name for name in used if name.startswith("_") or any(hasattr(kind, name) for kind in _OWNERS)}
    unknown -= _EITHER | _ENDING | _DISCOUNTED | _HARMLESS
    unknown |= {name for name, home in toolkit_used(claim.statement).items() if name in _BY_PATH or home not in _WORDS}
    unknown |= (used | classes_used(claim.statement)) & _JUMPS
    if unknown or any(map(_has_product, finding.workings)):
        return f"the claim uses {min(unknown, default='Product')}"
    ends, discounts = terminates in claim.given, discounted in claim.given
    if (used & _ENDING and not ends) or (used & _EITHER and not (ends or discounts)):
        return "the hypotheses do not include terminates"
    if used & _DISCOUNTED and not discounts:
        return "the hypotheses do not include discounted"
    with ledger.recording(finding.instance.conditions, apart=True) as implied:
        if discounts:
            discounted.admits(finding.instance.subject)
    # What follows from a positive mass does not pass to the limit, but gamma stays as it is on the way there.
    bounds = reals.bearing_on([notation.gamma], list(implied.conditions))
    for more in set(finding.conditions) - set(implied.conditions):
        if more.free_symbols != {notation.gamma} or reals.find_point([*bounds, sympy.Not(more)]) is not None:
            return "it needs more conditions"
    return ""


def _has_product(working: object) -> bool:
    source = working.source if isinstance(working, Quantity) else working
    if not isinstance(source, Source) or source.process is None:
        return False
    return not isinstance(source.estimator, sympy.Basic) or bool(source.estimator.has(sympy.Product))
