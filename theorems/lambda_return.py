"""The error of the lambda return is a discounted sum of TD errors: the generalised advantage estimate (GAE).

Let V be any function that is 0 at the ends, and delta_t = R_(t+1) + gamma V(S_(t+1)) - V(S_t). The lambda return gives
the n-step return the weight (1 - lambda) lambda^(n-1), and the whole return what is left. On every path,

    lambda return from t - V(S_t) = sum over k >= t of (gamma lambda)^(k - t) delta_k = GAE_t.

If episodes end with probability 1, the sum of gamma^t psi_t GAE_t has the mean grad J at lambda = 1, and for every
lambda if V is the policy's true value. Otherwise it may be biased.

Sources: Sutton and Barto, Reinforcement Learning: An Introduction, second edition, chapter 12; Schulman, Moritz,
Levine, Jordan and Abbeel (2016), High-dimensional continuous control using generalized advantage estimation.
"""

from sympy import Expr, Sum, Symbol

from verify import Process, Proposition, Theorem, differentiable, equal, no_horizon, terminates
from verify.notation import G, R, S, T, Table, gamma, j, k, n, psi, t, table

lam = Symbol("lambda", nonnegative=True)
EPISODE = (t, 0, T - 1)

theorem = Theorem("The lambda return and GAE", given=[terminates, no_horizon])


def gae(V: Table, lam: object, t: object = t) -> Expr:
    return Sum((gamma * lam) ** (k - t) * (R[k + 1] + gamma * V(S[k + 1]) - V(S[k])), (k, t, T - 1))


def n_step_return(V: Table) -> Expr:
    return Sum(gamma ** (j - t) * R[j + 1], (j, t, t + n - 1)) + gamma**n * V(S[t + n])


def lambda_return(V: Table) -> Expr:
    return (1 - lam) * Sum(lam ** (n - 1) * n_step_return(V), (n, 1, T - t - 1)) + lam ** (T - t - 1) * G[t]


def estimator(V: Table, lam: object) -> Expr:
    return Sum(gamma**t * psi[t] * gae(V, lam), EPISODE)


@theorem.claim("statement: the error is a sum of TD errors")
def the_lambda_return_less_v_is_gae(m: Process) -> Proposition:
    """A gap whose squares have mean 0 is 0 on every path, however long."""
    V = m.any_function("V", ends=0)
    return equal(m.expect(Sum((lambda_return(V) - V(S[t]) - gae(V, lam)) ** 2, EPISODE)), 0)


@theorem.claim("1: at lambda = 1 the TD errors telescope")
def gae_is_the_return_less_a_baseline(m: Process) -> Proposition:
    V = m.any_function("V", ends=0)
    return equal(m.expect(Sum((gae(V, 1) - (G[t] - V(S[t]))) ** 2, EPISODE)), 0)


@theorem.claim("statement: unbiased at lambda = 1", given=[differentiable])
def any_v_will_do_at_lambda_one(m: Process) -> Proposition:
    return equal(m.expect(estimator(m.any_function("V", ends=0), 1)), m.gradient)


@theorem.claim("statement: unbiased with the true V", given=[differentiable])
def any_lambda_will_do_with_the_true_v(m: Process) -> Proposition:
    return equal(m.expect(estimator(table(m.values, name="V"), lam)), m.gradient)


@theorem.refuted("variant: unbiased for any V and lambda", given=[differentiable])
def any_v_and_lambda_will_do(m: Process) -> Proposition:
    return equal(m.expect(estimator(m.any_function("V", ends=0), lam)), m.gradient)


@theorem.refuted("variant: V is not 0 at the ends", given=[differentiable])
def the_ends_may_have_any_value(m: Process) -> Proposition:
    return equal(m.expect(estimator(m.any_function("V"), 1)), m.gradient)
