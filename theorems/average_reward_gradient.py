"""The policy gradient theorem for continuing tasks.

Suppose that there is no terminal state, and that a differentiable policy has one recurrent class. Then the gain g, the
reward per step in the long run, is the same from every start. With d the stationary law and h the bias,

    grad g = sum over s and a of d(s) grad pi(a | s) q(s, a),    where q(s, a) = r(s, a) - g + E[h(s') | s, a].

The class may be periodic, and there may be transient states. The model's discount plays no part.

Source: Sutton, McAllester, Singh and Mansour (2000), Policy gradient methods for reinforcement learning with function
approximation.
"""

from sympy import Rational, symbols

from verify import (
    MDP,
    Policy,
    Process,
    Proposition,
    Theorem,
    Vector,
    all_of,
    at_least,
    continuing,
    differentiable,
    discounted,
    dot,
    equal,
    long_run,
    unichain,
)
from verify.notation import A, S, psi, table

x, y, p, r = symbols("x y p r")
COINS = {"s": {"a": x, "b": 1 - x}, "u": {"a": y, "b": 1 - y}}
SHUTTLE = [("s", "a", "u", r, p), ("s", "a", "s", 0, 1 - p), ("s", "b", "s", 1, 1), ("u", "a", "s", 3, 1)]
shuttle = MDP([*SHUTTLE, ("u", "b", "u", -2, 1)], gamma="1/2", start="s").under(Policy(COINS))
PERIODIC = [("s", "a", "u", 5, 1), ("s", "b", "v", 0, 1), ("u", "a", "v", 2, 1), ("u", "b", "w", -1, 1)]
periodic = MDP([*PERIODIC, ("v", "go", "u", 1, 1), ("w", "go", "u", 7, 1)], gamma=1, start="s").under(
    Policy(COINS, at={x: "1/3", y: "3/5"})
)
rooms = MDP([("poor", "stay", "poor", 0, 1), ("rich", "stay", "rich", 1, 1)], gamma=1, start="poor")

theorem = Theorem("The average-reward policy gradient", [continuing, unichain], instances=[shuttle, periodic, rooms])


def undiscounted(m: Process) -> Process:
    return m.mdp.replace(gamma=1).under(dict(m.policy))


def formula(m: Process, q: Vector) -> object:
    """As the mean over one step from a state drawn uniformly, since grad pi is pi times the score."""
    states, d = m.mdp.states, table(long_run(m).stationary, name="d")
    anywhere = m.mdp.replace(start={s: Rational(1, len(states)) for s in states}).under(m.policy)
    return anywhere.expect(len(states) * d(S[0]) * psi[0] * table(q, name="q")(S[0], A[0]))


@theorem.claim("1: the stationary law is kept by a step")
def a_step_changes_the_mean_of_no_function(m: Process) -> Proposition:
    d, v, step = long_run(m).stationary, m.any_function("v"), undiscounted(m).bellman
    ahead = step(v) - step(0 * d)
    return all_of(at_least(d, 0), equal(sum(d.values()), 1), equal(dot(d, ahead), dot(d, v)))


@theorem.claim("2: one gain for all start states")
def the_gain_is_constant(m: Process) -> Proposition:
    gain = long_run(m).gain
    return equal(gain, gain[m.mdp.states[0]])


theorem.refuted("2: without a single recurrent class", without=[unichain])(the_gain_is_constant)


@theorem.claim("3: the bias solves the Poisson equation")
def a_backup_of_the_bias_adds_the_gain(m: Process) -> Proposition:
    run = long_run(m)
    return all_of(
        equal(undiscounted(m).bellman(run.bias), run.bias + run.gain), equal(dot(run.stationary, run.bias), 0)
    )


@theorem.claim("statement", given=[differentiable])
def the_gradient_needs_no_derivative_of_the_stationary_law(m: Process) -> Proposition:
    run = long_run(m)
    return equal(run.gradient, formula(m, run.action_values))


@theorem.refuted("variant: discounted action values", given=[differentiable, discounted])
def discounted_values_will_do(m: Process) -> Proposition:
    return equal(long_run(m).gradient, formula(m, m.action_values))
