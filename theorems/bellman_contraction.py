"""The Bellman operators are contractions in the sup norm.

For gamma < 1, let T be a policy's operator or the optimality operator. For all value vectors v and w,

    max |T v - T w| <= gamma max |v - w|,

so T has one fixed point: the policy's values, or the optimal ones. The modulus cannot be lowered, and the norm matters.

Source: Puterman (1994), Markov Decision Processes: Discrete Stochastic Dynamic Programming, chapter 6.
"""

from collections.abc import Callable

from sympy import Rational

from verify import (
    MDP,
    Process,
    Proposition,
    Theorem,
    Vector,
    at_most,
    discounted,
    dot,
    equal,
    greater,
    implies,
    less,
    no_horizon,
    numeric,
    sup_norm,
    vector,
)

funnel = MDP([("s", "go", "u", 0, 1), ("u", "stay", "u", 0, 1)], gamma="3/4", start="s")
idle = MDP([("s", "stay", "s", 0, 1)], gamma=1, start="s")

theorem = Theorem("The Bellman operators contract", given=[discounted, no_horizon], instances=[funnel, idle])


def any_values(m: Process) -> tuple[Vector, Vector]:
    return vector(m.any_function("v", ends=0)), vector(m.any_function("w", ends=0))


def contracts(m: Process, backup: Callable[[Vector], Vector], modulus: object) -> Proposition:
    v, w = any_values(m)
    return at_most(sup_norm(backup(v) - backup(w)), modulus * sup_norm(v - w))


@theorem.claim("1: each action value moves by at most gamma times the distance", given=[numeric])
def an_average_is_within_the_largest_entry(m: Process) -> Proposition:
    v, w = any_values(m)
    return at_most(sup_norm(m.mdp.action_values(v) - m.mdp.action_values(w)), m.gamma * sup_norm(v - w))


@theorem.claim("statement: a policy's operator")
def the_policy_operator_contracts(m: Process) -> Proposition:
    return contracts(m, m.bellman, m.gamma)


@theorem.claim("statement: the optimality operator", given=[numeric])
def the_optimality_operator_contracts(m: Process) -> Proposition:
    return contracts(m, m.mdp.bellman, m.gamma)


@theorem.claim("2: a policy's values are its only fixed point", given=[numeric])
def the_policy_operator_has_one_fixed_point(m: Process) -> Proposition:
    v = vector(m.any_function("v"))
    return equal(m.bellman(m.values), m.values) & implies(equal(m.bellman(v), v), equal(sup_norm(v - m.values), 0))


@theorem.claim("2: the optimal values are the only fixed point", given=[numeric])
def the_optimality_operator_has_one_fixed_point(m: Process) -> Proposition:
    """Every other vector is moved, since its backup is strictly nearer to the optimal values."""
    v, best = vector(m.any_function("v")), m.mdp.solve().values
    before, after = sup_norm(v - best), sup_norm(m.mdp.bellman(v) - best)
    return equal(m.mdp.bellman(best), best) & implies(greater(before, 0), less(after, before))


@theorem.refuted("2: without the discount", without=[discounted], given=[numeric])
def fixed_points_agree(m: Process) -> Proposition:
    v, w = any_values(m)
    return implies(equal([m.bellman(v), m.bellman(w)], [v, w]), equal(sup_norm(v - w), 0))


@theorem.refuted("variant: a smaller modulus", given=[numeric])
def a_smaller_modulus_will_do(m: Process) -> Proposition:
    return contracts(m, m.bellman, Rational(999, 1000) * m.gamma)


@theorem.refuted("variant: the Euclidean norm", given=[numeric])
def the_euclidean_distance_never_grows(m: Process) -> Proposition:
    """Not even with the modulus 1: states that lead to the same place all copy its error."""
    v, w = any_values(m)
    after = m.bellman(v) - m.bellman(w)
    return at_most(dot(after, after), dot(v - w, v - w))
