"""The performance difference lemma.

For gamma < 1 and any two policies, with A the advantages of pi,

    J(mu) - J(pi) = E[sum over t < T of gamma^t A(S_t, A_t)],    where the episode follows mu.

The states must be mu's. With pi's own occupancy the right side is the surrogate that trust-region methods maximise,
which agrees with the difference to first order only.

Sources: Kakade and Langford (2002), Approximately optimal approximate reinforcement learning; Schulman, Levine, Moritz,
Jordan and Abbeel (2015), Trust region policy optimization.
"""

from collections.abc import Callable

from sympy import Sum

from verify import Process, Proposition, Theorem, discounted, dot, equal, for_all, no_horizon, second_policies
from verify.notation import A, R, S, T, gamma, t, table

EPISODE = (t, 0, T - 1)

theorem = Theorem("The performance difference lemma", given=[discounted, no_horizon])


def for_every_other(m: Process, statement: Callable[[Process], Proposition]) -> Proposition:
    return for_all(second_policies(m), lambda mu: statement(m.under(mu)))


@theorem.claim("1: the TD errors of any function telescope")
def td_errors_sum_to_the_return_less_the_first_value(m: Process) -> Proposition:
    v = m.any_function("v", ends=0)
    errors = Sum(gamma**t * (R[t + 1] + gamma * v(S[t + 1]) - v(S[t])), EPISODE)
    return equal(m.expect(errors), m.J - m.expect(v(S[0])))


@theorem.claim("2: an advantage is a mean TD error")
def the_td_error_has_the_advantage_as_its_mean(m: Process) -> Proposition:
    """Their gap is orthogonal to every function of the state and the action."""
    V, advantage, f = table(m.values, name="V"), table(m.advantages, name="Adv"), m.any_function("f", actions=True)
    gap = R[t + 1] + gamma * V(S[t + 1]) - V(S[t]) - advantage(S[t], A[t])
    return equal(m.expect(Sum(gamma**t * f(S[t], A[t]) * gap, EPISODE)), 0)


@theorem.claim("statement")
def the_difference_is_a_sum_of_advantages(m: Process) -> Proposition:
    advantage = table(m.advantages, name="Adv")
    total = Sum(gamma**t * advantage(S[t], A[t]), EPISODE)
    return for_every_other(m, lambda other: equal(other.J - m.J, other.expect(total)))


@theorem.claim("3: by occupancy")
def the_difference_weighs_states_by_the_new_occupancy(m: Process) -> Proposition:
    """A backup of V under mu, less V, is the mean advantage of mu's actions in each state."""
    V = m.values
    return for_every_other(m, lambda other: equal(other.J - m.J, dot(other.occupancy, other.bellman(V) - V)))


@theorem.refuted("3: the other policy's occupancy")
def the_old_occupancy_will_do(m: Process) -> Proposition:
    V = m.values
    return for_all(
        second_policies(m, free=False),
        lambda mu: equal(m.under(mu).J - m.J, dot(m.occupancy, m.under(mu).bellman(V) - V)),
    )
