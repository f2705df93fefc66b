"""A baseline that depends on the state alone leaves the mean of the gradient estimator unchanged.

Let X be the sum of gamma^t psi_t G_t, and Y the sum of gamma^t psi_t. If episodes end with probability 1, then

    grad J = E[sum over t < T of gamma^t psi_t (G_t - b(S_t))]    for every function b.

In one coordinate with E[Y^2] > 0, the constant c that gives X - c Y the least variance is E[X Y] / E[Y^2].

Sources: Williams (1992), Simple statistical gradient-following algorithms for connectionist reinforcement learning;
Greensmith, Bartlett and Baxter (2004), Variance reduction techniques for gradient estimates in reinforcement learning.
"""

from sympy import Expr, Rational, Sum, Symbol

from verify import (
    MDP,
    Example,
    Policy,
    Process,
    Proposition,
    Theorem,
    acyclic,
    at_most,
    differentiable,
    equal,
    for_all,
    numeric,
    terminates,
)
from verify.notation import A, G, S, T, gamma, k, psi, t, table

x, c = Symbol("x"), Symbol("c")
ROWS = [("s", "stay", "s", 1, 1), ("s", "stop", "end", 0, 1)]
COIN = Policy({"s": {"stay": x, "stop": 1 - x}}, at={x: "1/2"})

theorem = Theorem("A baseline leaves the gradient unchanged", given=[terminates, differentiable])


def scored(weight: object, score: Expr = psi[t]) -> Expr:
    return Sum(gamma**t * score * weight, (t, 0, T - 1))


def moments(m: Process, x: Symbol) -> tuple[Expr, Expr]:
    """E[X Y] and E[Y^2]."""
    X, Y = scored(G[t], psi[t, x]), scored(1, psi[t, x])
    return m.expect(X * Y), m.expect(Y**2)


def takes_two_steps(m: Process) -> bool:
    return bool(m.mass_beyond(1) == 1)


@theorem.claim("1: the baseline's term has mean 0")
def a_function_of_the_state_is_orthogonal_to_the_score(m: Process) -> Proposition:
    return equal(m.expect(scored(m.any_function()(S[t]))), 0)


@theorem.claim("statement: any function of the state")
def the_mean_is_the_gradient(m: Process) -> Proposition:
    b = m.any_function()
    return equal(m.expect(scored(G[t] - b(S[t]))), m.gradient)


@theorem.claim("statement: the constant of least variance", given=[numeric])
def any_other_constant_adds_a_square(m: Process) -> Proposition:
    """The square is completed, and both sides are multiplied by E[Y^2]. Where that is 0, no constant matters."""
    plain, shifted = m.variance(scored(G[t])), m.variance(scored(G[t] - c))

    def least_where_the_square_is_zero(x: Symbol) -> Proposition:
        xy, yy = moments(m, x)
        return equal(yy * shifted[x], yy * plain[x] - xy**2 + (c * yy - xy) ** 2)

    return for_all(m.parameters, least_where_the_square_is_zero)


@theorem.refuted("variant: a baseline that depends on the action")
def an_action_baseline_changes_nothing(m: Process) -> Proposition:
    b = m.any_function(actions=True)
    return equal(m.expect(scored(G[t] - b(S[t], A[t]))), m.gradient)


@theorem.refuted("variant: centring within an episode", given=[acyclic, takes_two_steps])
def centred_returns_change_nothing(m: Process) -> Proposition:
    """The episode's mean return depends on the actions that it weighs. After one step it leaves nothing at all."""
    return equal(m.expect(scored(G[t] - Sum(G[k], (k, 0, T - 1)) / T)), m.gradient)


@theorem.refuted("variant: V is the best baseline", given=[numeric])
def no_constant_beats_the_values(m: Process) -> Proposition:
    V = table(m.values, name="V")
    return at_most(m.variance(scored(G[t] - V(S[t]))), m.variance(scored(G[t] - c)))


example = Example("The best constant on a loop", MDP(ROWS, gamma="1/2", start="s", terminal={"end"}).under(COIN))


@example.claim("example: the best constant on the loop is 62/63")
def the_best_constant_is_not_the_value(m: Process) -> Proposition:
    """The value of the only state is 2/3."""
    xy, yy = moments(m, x)
    return equal(xy / yy, Rational(62, 63))
