"""Baird's counterexample: off-policy TD with linear features is unstable, even in expectation.

There are six upper states and a lower one, no rewards, and gamma = 99/100. The dashed action leads to an upper state
at random, and the solid one to the lower. The behaviour takes the dashed with probability 6/7; the target never does.
The mean update of the eight weights is w -> M w, and M has the positive eigenvalues (183 +- sqrt(23089)) / 1400,
although the features can represent the true values. On-policy, w' M w <= 0 for all features and weights, on every
continuing model with one recurrent class. So no eigenvalue has a positive real part.

Sources: Baird (1995), Residual algorithms: reinforcement learning with function approximation; Sutton and Barto,
Reinforcement Learning: An Introduction, second edition, sections 9.4 and 11.2.
"""

from sympy import sqrt, symbols

from verify import (
    MDP,
    Example,
    Process,
    Proposition,
    Theorem,
    at_most,
    continuing,
    equal,
    for_all,
    linear_td,
    long_run,
    unichain,
)
from verify.notation import A, R, S, gamma, table

UPPER, LOWER = range(6), 6
STATES = [*UPPER, LOWER]
ROWS = [(s, "dashed", up, 0, "1/6") for s in STATES for up in UPPER] + [(s, "solid", LOWER, 0, 1) for s in STATES]
FEATURES = {s: [2 * (i == s) for i in STATES] + [1] for s in UPPER} | {LOWER: [0, 0, 0, 0, 0, 0, 1, 2]}
BEHAVIOUR = {s: {"dashed": "6/7", "solid": "1/7"} for s in STATES}
TARGET = dict.fromkeys(STATES, "solid")
star = MDP(ROWS, gamma="99/100", start=dict.fromkeys(STATES, "1/7")).under(BEHAVIOUR)
cycle = MDP([(s, "go", s % 3 + 1, s, 1) for s in range(4)], gamma=1, start=0)  # Periodic, with a transient start.
w = symbols("w0:8")

example = Example("Baird's counterexample", star)


@example.claim("1: the behaviour visits all states alike")
def the_start_is_stationary(m: Process) -> Proposition:
    return equal(long_run(m).stationary, m.mdp.start)


@example.claim("2: the true values are a fixed point")
def zero_weights_are_right_and_stay(m: Process) -> Proposition:
    td = linear_td(m, FEATURES, TARGET)
    return equal(td.values([0] * 8), m.under(TARGET).values) & equal(td.update([0] * 8), 0)


@example.claim("3: the mean of the sampled update")
def the_update_is_a_weighted_td_error_times_a_feature(m: Process) -> Proposition:
    td = linear_td(m, FEATURES, TARGET)
    v, rho, update = table(td.values(w), name="v"), m.ratio(TARGET), td.update(w)
    error = rho(S[0], A[0]) * (R[1] + gamma * v(S[1]) - v(S[0]))
    return for_all(
        update, lambda i: equal(m.expect(error * table({s: FEATURES[s][i] for s in STATES})(S[0])), update[i])
    )


@example.claim("statement: off-policy, two modes grow")
def the_update_has_two_positive_eigenvalues(m: Process) -> Proposition:
    td = linear_td(m, FEATURES, TARGET)
    largest = [(183 - sqrt(23089)) / 1400, (183 + sqrt(23089)) / 1400]
    return equal(td.growing_modes, 2) & equal(td.real_eigenvalues[-2:], largest)


@example.claim("statement: on-policy, no mode grows")
def each_policy_is_stable_on_its_own_states(m: Process) -> Proposition:
    return for_all([BEHAVIOUR, TARGET], lambda pi: equal(linear_td(m.under(pi), FEATURES).growing_modes, 0))


@example.refuted("variant: linear TD always converges")
def no_mode_grows_off_policy(m: Process) -> Proposition:
    """From weights along a growing mode, the mean iterates diverge at every positive step size."""
    return at_most(linear_td(m, FEATURES, TARGET).real_eigenvalues[-1], 0)


@example.claim("control: with a table in place of the features, no mode grows")
def a_table_is_stable_off_policy(m: Process) -> Proposition:
    return equal(linear_td(m, {s: [int(i == s) for i in STATES] for s in STATES}, TARGET).growing_modes, 0)


theorem = Theorem("On-policy linear TD is stable", given=[continuing, unichain], instances=[star, cycle])


@theorem.claim("4: on-policy, w' M w is minus a sum of squares")
def any_features_are_stable_on_policy(m: Process) -> Proposition:
    """It depends on the values Phi w alone, so one free feature with the weight 1 stands for every Phi and w."""
    v = m.any_function("v")
    td = linear_td(m, {s: [v[s]] for s in v})
    steady = m.mdp.replace(start=long_run(m).stationary).under(dict(m.policy))
    squares = gamma * (v(S[1]) - v(S[0])) ** 2 / 2 + (1 - gamma) * v(S[0]) ** 2
    return equal(td.update([1]) - td.update([0]), -steady.expect(squares))
