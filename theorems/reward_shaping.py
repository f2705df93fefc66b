"""Potential-based shaping keeps the optimal policies.

Let phi be any function of the state that is 0 at the ends, and add gamma phi(s') - phi(s) to each reward. For
gamma < 1, every policy's values fall by phi and its advantages stay the same. So the optimal values fall by phi too,
and every state keeps its set of greedy actions. At gamma = 1 the shift fails for an episode that never ends.

Source: Ng, Harada and Russell (1999), Policy invariance under reward transformations: theory and application to reward
shaping.
"""

from verify import MDP, Process, Proposition, Theorem, all_of, at_most, discounted, equal, no_horizon, numeric, shaped
from verify.notation import Table

idle = MDP([("s", "stay", "s", 0, 1)], gamma=1, start="s")

theorem = Theorem("Potential-based reward shaping", given=[discounted, no_horizon], instances=[idle])


def with_potential(m: Process, phi: Table) -> Process:
    return shaped(m, lambda s, after: m.gamma * phi[after] - phi[s])


def stays_optimal(m: Process, changed: Process) -> Proposition:
    """A policy is optimal exactly when no action has a positive advantage."""
    return at_most(changed.under(m.mdp.solve().policy).advantages, 0)


@theorem.claim("statement: values shift by the potential")
def values_fall_by_the_potential(m: Process) -> Proposition:
    phi = m.any_function("phi", ends=0)
    return equal(with_potential(m, phi).values, m.values - phi)


theorem.refuted("variant: at gamma = 1, without an end", without=[discounted])(values_fall_by_the_potential)


@theorem.claim("1: advantages stay the same")
def the_potential_cancels_within_a_state(m: Process) -> Proposition:
    return equal(with_potential(m, m.any_function("phi", ends=0)).advantages, m.advantages)


@theorem.claim("2: an optimal policy stays optimal", given=[numeric])
def shaping_keeps_an_optimum(m: Process) -> Proposition:
    return stays_optimal(m, with_potential(m, m.any_function("phi", ends=0)))


@theorem.claim("statement: every greedy set is kept", given=[numeric])
def the_shaped_model_has_the_same_solution(m: Process) -> Proposition:
    phi = m.any_function("phi", ends=0)
    before, after = m.mdp.solve(), with_potential(m, phi).mdp.solve()
    return all_of(equal(after.values, before.values - phi), equal(after.greedy, before.greedy))


@theorem.refuted("2: shaping without gamma", given=[numeric])
def a_plain_difference_will_do(m: Process) -> Proposition:
    phi = m.any_function("phi", ends=0)
    return stays_optimal(m, shaped(m, lambda s, after: phi[after] - phi[s]))


@theorem.refuted("2: a terminal potential that is not 0", given=[numeric])
def the_ends_may_have_any_potential(m: Process) -> Proposition:
    return stays_optimal(m, with_potential(m, m.any_function("phi")))
