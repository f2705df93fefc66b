"""In the short corridor, the best policy that cannot tell the states apart is stochastic.

Three states lead to a goal, each step pays -1, and the actions are swapped in the second state. The policy goes right
with the same probability p everywhere. Then J = (2 p - 4) / (p (1 - p)), which is largest at p = 2 - sqrt(2) alone.
At p = 0 and at p = 1 the goal is never reached. A policy that does see the state needs only three steps.

Source: Sutton and Barto, Reinforcement Learning: An Introduction, second edition, example 13.1.
"""

from sympy import Min, Symbol, sqrt

from verify import MDP, Example, Policy, Process, Proposition, at_most, diverges, equal, for_all, implies
from verify.notation import T

p = Symbol("p")
BEST_P, BEST_J = 2 - sqrt(2), -6 - 4 * sqrt(2)
MOVES = {1: (1, 2), 2: (3, 1), 3: (2, "goal")}
ROWS = [(s, action, after, -1, 1) for s in MOVES for action, after in zip(("left", "right"), MOVES[s])]
corridor = MDP(ROWS, gamma=1, start=1, terminal={"goal"}).under(Policy({s: {"left": 1 - p, "right": p} for s in MOVES}))

example = Example("The best policy in the short corridor is stochastic", corridor)


@example.claim("1: the value for every p")
def the_value_has_a_closed_form(m: Process) -> Proposition:
    return equal([m.J, -m.expect(T)], (2 * p - 4) / (p * (1 - p)))


@example.claim("2: the gradient is 0 at 2 - sqrt(2)")
def the_best_p_is_stationary(m: Process) -> Proposition:
    best = m.at({p: BEST_P})
    return equal(best.gradient, 0) & equal(best.J, BEST_J)


@example.claim("statement: no p in (0, 1) does better")
def the_stationary_point_is_the_maximum(m: Process) -> Proposition:
    return at_most(m.J, BEST_J)


@example.claim("statement: no other p does as well")
def the_maximum_is_unique(m: Process) -> Proposition:
    return implies(equal(m.J, BEST_J), equal(p, BEST_P))


@example.claim("statement: at p = 0 and p = 1 the episode never ends")
def the_ends_of_the_interval_take_for_ever(m: Process) -> Proposition:
    return for_all([0, 1], lambda end: diverges(m.at({p: end}).expect(T)))


@example.refuted("variant: a deterministic policy does as well")
def the_better_end_is_as_quick(m: Process) -> Proposition:
    return at_most(Min(*(m.at({p: end}).expect(T) for end in (0, 1))), -BEST_J)


@example.claim("control: a policy that sees the state takes three steps")
def the_model_itself_has_a_deterministic_optimum(m: Process) -> Proposition:
    best = m.mdp.solve()
    return equal(best.values[1], -3) & equal(best.policy, {1: "right", 2: "left", 3: "right"})
