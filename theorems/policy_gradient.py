"""Discounted episodic policy gradients from trajectory likelihoods.

In a finite MDP with gamma < 1, under a differentiable policy of fixed support whose episodes end with probability 1,

    grad J = E[sum over t < T of gamma^t psi_t G_t],    where psi_t = grad log pi(A_t | S_t).

Four things that the document leaves unsaid:

- A2 needs a radius: over all steps h there may be no summable envelope.
- For a small radius, A2 and A3 follow from the other hypotheses, so they are claims here.
- J is V(s0) only if terminal states absorb with reward 0, as they do in every model here.
- At gamma = 0 the formula needs 0^0 = 1.

Sources: Sutton and Barto, Reinforcement Learning: An Introduction, chapter 13; Williams (1992), Simple statistical
gradient-following algorithms for connectionist reinforcement learning.
"""

from itertools import combinations, product

from sympy import Abs, Dummy, Sum, log

from verify import (
    Process,
    Proposition,
    Theorem,
    Trajectory,
    all_of,
    at_most,
    differentiable,
    discounted,
    equal,
    finite,
    for_all,
    likelihood,
    numeric,
    on_every_path,
    terminates,
)
from verify.notation import A, G, R, S, T, gamma, k, psi, t, table

EPISODE = (t, 0, T - 1)
SCORES = Sum(psi[t], EPISODE)
RETURN = Sum(gamma**k * R[k + 1], (k, 0, T - 1))
ESTIMATOR = Sum(gamma**t * psi[t] * G[t], EPISODE)

theorem = Theorem("Discounted episodic policy gradient", given=[terminates, discounted, differentiable])


@theorem.claim("statement")
def gradient_is_score_weighted_return(m: Process) -> Proposition:
    return equal(m.gradient, m.expect(ESTIMATOR))


theorem.cited("A1", "The axiom of choice. It only builds the law of infinite paths, and no instance can test it.")


@theorem.claim("A2", given=[numeric])
def remainders_have_a_summable_envelope(m: Process) -> Proposition:
    """The certificate covers every path and every step within its radius. Short paths test it against the truth."""
    envelope = m.envelope()

    def dominated(path: Trajectory) -> Proposition:
        p, earned = likelihood(m, path), Abs(path.value(RETURN))
        return for_all(
            product(m.parameters, (envelope.radius, -envelope.radius)),
            lambda x, h: at_most(earned * Abs(p({x: h}) - p() - p.gradient[x] * h) / Abs(h), envelope(path)),
        )

    return all_of(finite(envelope.total), on_every_path(m, dominated, max_length=2))


@theorem.claim("A3", given=[numeric])
def the_double_sum_is_integrable(m: Process) -> Proposition:
    """The exact value in each coordinate. Their sum bounds the document's, which has the Euclidean norm."""
    return finite(m.expect(Sum(Sum(gamma**k * Abs(psi[t]) * Abs(R[k + 1]), (k, 0, T - 1)), EPISODE)))


@theorem.claim("F1")
def the_joint_law_is_normalised_and_has_no_parameter(m: Process) -> Proposition:
    """`m.mdp` has the point put in, which would hide a parameter. So each one is set free again."""
    rows = m.at({x: x for x in m.parameters}).mdp.rows
    return all_of(
        for_all(m.action_values, lambda s, a: equal(sum(row[4] for row in rows if row[:2] == (s, a)), 1)),
        for_all(m.parameters, lambda x: equal([entry.diff(x) for row in rows for entry in row[3:]], 0)),
    )


@theorem.claim("F2")
def the_score_is_the_gradient_of_the_log(m: Process) -> Proposition:
    def in_state(s: object, row: dict[object, object]) -> Proposition:
        slopes = {a: {x: log(p).diff(x).subs(m.policy.point) for x in m.parameters} for a, p in row.items() if p != 0}
        return all_of(equal(sum(row.values()), 1), for_all(slopes, lambda a: equal(m.score(s, a), slopes[a])))

    return for_all(m.policy.family.items(), in_state)


@theorem.claim("F3")
def the_first_return_has_the_mean_j(m: Process) -> Proposition:
    return all_of(equal(m.expect(RETURN), m.J), equal(m.expect(G[0]), m.J), equal(m.expect(G[T] ** 2), 0))


@theorem.claim("F4")
def a_path_has_the_product_of_its_masses(m: Process) -> Proposition:
    return on_every_path(m, lambda path: equal(path.mass, likelihood(m, path)()))


theorem.cited("F5", "Set theory: finite sequences over a finite alphabet are countable.")
theorem.cited("F6", "The product rule, from calculus. Step 1.2 checks its use.")
theorem.cited("F7", "The chain rule, from calculus. F2 and step 1.2 check its use.")
theorem.cited("F8", "The derivative of the logarithm, from calculus. F2 checks its use.")


@theorem.claim("F9")
def the_score_has_mean_zero_given_the_past(m: Process) -> Proposition:
    """It is orthogonal to every function of the time and the state, and at t = 2 of the earlier steps too."""
    b, w = m.any_function(), Dummy("w", positive=True)
    f, g = (m.any_function(name, actions=True) for name in "fg")
    past = f(S[0], A[0]) * g(S[1], A[1]) * b(S[2])
    return equal([m.expect(Sum(w**t * b(S[t]) * psi[t], EPISODE)), m.expect(past * psi[2])], 0)


theorem.cited("F10", "Measure theory: what is known comes out of a conditional expectation. Step 3.1 checks its use.")
theorem.cited("F11", "Dominated convergence, from measure theory. A2 and A3 check its hypotheses.")
theorem.cited("F12", "It defines the expectation of an integrable variable.")


@theorem.claim("1.1")
def a_terminal_start_gives_zero(m: Process) -> Proposition:
    starts = (m.mdp.replace(start=end).under(m.policy) for end in sorted(m.mdp.terminal, key=str))
    return for_all(starts, lambda p: equal([p.expect(T), p.J, p.gradient, p.expect(ESTIMATOR)], 0))


@theorem.claim("1.2")
def a_mass_changes_by_its_scores(m: Process) -> Proposition:
    return on_every_path(m, lambda path: equal(likelihood(m, path).gradient, path.value(SCORES) * path.mass))


@theorem.claim("2.1: masses sum to one")
def masses_sum_to_one(m: Process) -> Proposition:
    return equal(m.expect(1, ended=True), 1)


@theorem.claim("2.1: J is the sum over paths")
def j_is_the_sum_over_paths(m: Process) -> Proposition:
    return equal(m.J, m.expect(RETURN, ended=True))


theorem.refuted("2.1: without termination", without=[terminates])(j_is_the_sum_over_paths)


@theorem.claim("2.1: the whole return as weight")
def the_series_is_differentiated_term_by_term(m: Process) -> Proposition:
    return equal(m.gradient, m.expect(RETURN * SCORES))


@theorem.claim("3.1: each pair k < t")
def a_past_reward_is_orthogonal_to_a_score(m: Process) -> Proposition:
    """Each pair up to t = 4. The next claim weighs every pair by its own monomial, and so covers the rest."""
    return for_all(combinations(range(5), 2), lambda k, t: equal(m.expect(R[k + 1] * psi[t]), 0))


@theorem.claim("3.1: all pairs at once")
def every_past_reward_is_orthogonal_to_every_score(m: Process) -> Proposition:
    """A power series in u and w that is 0 near the origin has every coefficient 0, and each is one pair."""
    u, w = Dummy("u", positive=True), Dummy("w", positive=True)
    return equal(m.expect(Sum(Sum(u**k * w**t * R[k + 1] * psi[t], (k, 0, t - 1)), EPISODE)), 0)


@theorem.refuted("3.1: also for k = t")
def the_next_reward_is_orthogonal_too(m: Process) -> Proposition:
    return for_all(range(3), lambda t: equal(m.expect(R[t + 1] * psi[t]), 0))


@theorem.claim("4.1: the later rewards are gamma^t G_t")
def later_rewards_make_a_return(m: Process) -> Proposition:
    """A gap whose squares have mean 0 is 0 on every path, however long."""
    gap = Sum(gamma**k * R[k + 1], (k, t, T - 1)) - gamma**t * G[t]
    return equal(m.expect(Sum(gap**2, EPISODE)), 0)


@theorem.claim("4.1: what remains is the gradient")
def the_remaining_terms_are_the_gradient(m: Process) -> Proposition:
    return equal(m.gradient, m.expect(Sum(Sum(gamma**k * R[k + 1] * psi[t], (k, t, T - 1)), EPISODE)))


@theorem.refuted("remark: without the outer discount")
def outer_discount_dropped(m: Process) -> Proposition:
    return equal(m.gradient, m.expect(Sum(psi[t] * G[t], EPISODE)))


@theorem.refuted("variant: the next return")
def return_shifted_by_one(m: Process) -> Proposition:
    return equal(m.gradient, m.expect(Sum(gamma**t * psi[t] * G[t + 1], EPISODE)))


@theorem.claim("variant: a constant baseline")
def a_constant_baseline_changes_nothing(m: Process) -> Proposition:
    return equal(m.gradient, m.expect(Sum(gamma**t * psi[t] * (G[t] - Dummy("b")), EPISODE)))


@theorem.refuted("variant: a baseline that depends on the action")
def an_action_baseline_changes_nothing(m: Process) -> Proposition:
    first = table({(s, a): int(a == m.mdp.actions(s)[0]) for s, a in m.action_values}, name="b")
    return equal(m.gradient, m.expect(Sum(gamma**t * psi[t] * (G[t] - first(S[t], A[t])), EPISODE)))
