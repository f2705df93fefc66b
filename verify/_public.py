"""The names that `from verify import ...` offers."""

from verify.api.likelihood import likelihood
from verify.api.linear_td import LinearTD, linear_td
from verify.api.long_run import LongRun, long_run
from verify.api.mdp import MDP
from verify.api.norms import dot, sup_norm, vector
from verify.api.policy import Policy
from verify.api.process import Process
from verify.api.trajectory import Trajectory
from verify.api.variants import covers, greedy_policies, second_policies, shaped
from verify.api.vector import Vector
from verify.claims.hypotheses import (
    Hypothesis,
    acyclic,
    continuing,
    differentiable,
    discounted,
    few_policies,
    full_support,
    no_horizon,
    numeric,
    terminates,
    unichain,
)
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
    "MDP", "Example", "Hypothesis", "InputError", "LinearTD", "LongRun", "Policy", "Process", "Proposition", "Theorem",
    "Trajectory", "Undecided", "Vector", "VerifyError", "acyclic", "all_of", "at_least", "at_most", "continuing",
    "covers", "differentiable", "discounted", "diverges", "dot", "equal", "few_policies", "finite", "for_all",
    "full_support", "greater", "greedy_policies", "implies", "less", "likelihood", "linear_td", "long_run",
    "no_horizon", "numeric", "on_every_path", "ordered", "processes", "second_policies", "shaped", "sup_norm",
    "terminates", "unequal", "unichain", "vector",
]  # fmt: skip
