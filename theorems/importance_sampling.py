"""Ordinary and per-decision importance sampling are unbiased.

Episodes follow a behaviour policy, and rho_t is target(A_t | S_t) / behaviour(A_t | S_t). If the behaviour covers the
target and both end with probability 1, the target's J is the mean of both

    G_0 (product over k < T of rho_k)    and    sum over t < T of gamma^t R_(t+1) (product over k <= t of rho_k).

The variance may be infinite, and the second form does not always have less.

Sources: Sutton and Barto, Reinforcement Learning: An Introduction, second edition, chapter 5; Liu, Bacon and Brunskill
(2020), Understanding the curse of horizon in off-policy evaluation via conditional importance sampling.
"""

from sympy import Expr, Product, Sum

from verify import (
    MDP,
    Policy,
    Process,
    Proposition,
    Theorem,
    acyclic,
    at_most,
    covers,
    discounted,
    equal,
    finite,
    for_all,
    numeric,
    second_policies,
    terminates,
)
from verify.notation import A, G, R, S, T, gamma, k, t

LEFT = [("s", "left", "s", 0, "9/10"), ("s", "left", "end", 1, "1/10"), ("s", "right", "end", 0, 1)]
REFUND = [("s", "go", "u", 1, 1), ("u", "a", "end", -1, 1), ("u", "b", "end", -1, 1)]
left_or_right = MDP(LEFT, gamma=1, start="s", terminal={"end"}).under({"s": {"left": "1/2", "right": "1/2"}})
refund = MDP(REFUND, gamma=1, start="s", terminal={"end"}).under({"u": {"a": "1/2", "b": "1/2"}})

theorem = Theorem("Importance sampling is unbiased", given=[terminates], instances=[left_or_right, refund])


def targets(m: Process, covered: bool = True, ending: bool = True, free: bool = True) -> list[Policy]:
    return [pi for pi in second_policies(m, free) if covers(m, pi) == covered and terminates(m.under(pi)) == ending]


def weight(m: Process, target: Policy, last: Expr) -> Expr:
    return Product(m.ratio(target)(S[k], A[k]), (k, 0, last))


def ordinary(m: Process, target: Policy) -> Expr:
    return weight(m, target, T - 1) * G[0]


def per_decision(m: Process, target: Policy) -> Expr:
    return Sum(gamma**t * weight(m, target, t) * R[t + 1], (t, 0, T - 1))


@theorem.claim("1: the weight has mean 1")
def the_weights_are_a_change_of_law(m: Process) -> Proposition:
    return for_all(targets(m), lambda target: equal(m.expect(weight(m, target, T - 1)), 1))


@theorem.claim("statement: ordinary")
def the_ordinary_form_is_unbiased(m: Process) -> Proposition:
    return for_all(targets(m), lambda target: equal(m.expect(ordinary(m, target)), m.under(target).J))


@theorem.claim("statement: per decision")
def the_per_decision_form_is_unbiased(m: Process) -> Proposition:
    return for_all(targets(m), lambda target: equal(m.expect(per_decision(m, target)), m.under(target).J))


@theorem.refuted("variant: without coverage")
def coverage_is_not_needed(m: Process) -> Proposition:
    uncovered = targets(m, covered=False, free=False)
    return for_all(uncovered, lambda target: equal(m.expect(ordinary(m, target)), m.under(target).J))


@theorem.refuted("variant: a target that may never end", given=[discounted])
def the_target_need_not_end(m: Process) -> Proposition:
    endless = targets(m, ending=False, free=False)
    return for_all(endless, lambda target: equal(m.expect(ordinary(m, target)), m.under(target).J))


@theorem.refuted("variant: the variance is finite", given=[numeric])
def the_variance_is_finite(m: Process) -> Proposition:
    return for_all(targets(m, free=False), lambda target: finite(m.variance(ordinary(m, target))))


@theorem.refuted("variant: per decision has less variance", given=[numeric, acyclic])
def later_ratios_only_add_noise(m: Process) -> Proposition:
    """Rewards that cancel in the return no longer do once each has a weight of its own."""
    return for_all(
        targets(m, free=False),
        lambda target: at_most(m.variance(per_decision(m, target)), m.variance(ordinary(m, target))),
    )
