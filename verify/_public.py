"""The names that `from verify import ...` offers."""

from verify.api.likelihood import likelihood
from verify.api.mdp import MDP
from verify.api.policy import Policy
from verify.api.process import Process
from verify.api.trajectory import Trajectory
from verify.api.vector import Vector
from verify.claims.hypotheses import Hypothesis, acyclic, differentiable, discounted, full_support, numeric, terminates
from verify.claims.propositions import (
    Proposition,
    all_of,
    at_least,
    at_most,
    diverges,
    equal,
    finite,
    for_all,
    greater,
    implies,
    less,
    on_every_path,
    ordered,
    unequal,
)
from verify.claims.strategies import processes
from verify.claims.theorem import Example, Theorem
from verify.errors import InputError, Undecided, VerifyError

__all__ = [
    "MDP", "Example", "Hypothesis", "InputError", "Policy", "Process", "Proposition", "Theorem", "Trajectory", "Undecided", "Vector",
    "VerifyError", "acyclic", "all_of", "at_least", "at_most", "differentiable", "discounted", "diverges", "equal",
    "finite", "for_all", "full_support", "greater", "implies", "less", "likelihood", "numeric", "on_every_path", "ordered", "processes",
    "terminates", "unequal",
]  # fmt: skip
