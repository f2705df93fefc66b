"""A greedy step never lowers a value, and policy iteration stops at an optimum.

For gamma < 1, let pi' be greedy for the values V of a policy pi. Then V' >= V in every state. So iteration that retains
a tied action never meets a policy twice, and from every start it stops at a policy that no other beats anywhere.

At gamma = 1, a policy that is greedy for the optimal values need not be optimal: it may put off its reward for ever.

Source: Sutton and Barto, Reinforcement Learning: An Introduction, second edition, sections 4.2 and 4.3.
"""

from itertools import pairwise

from verify import (
    MDP,
    Process,
    Proposition,
    Theorem,
    all_of,
    at_least,
    at_most,
    discounted,
    equal,
    few_policies,
    for_all,
    greater,
    greedy_policies,
    implies,
    no_horizon,
    numeric,
)

idle = MDP([("s", "idle", "s", 0, 1), ("s", "go", "end", 1, 1)], gamma=1, start="s", terminal={"end"})
tied = idle.replace(rows=[("s", "idle", "s", "1/2", 1), ("s", "go", "end", 1, 1)], gamma="1/2")

theorem = Theorem("Policy improvement", given=[discounted, no_horizon, numeric], instances=[idle, tied])


@theorem.claim("1: a greedy backup is no lower")
def the_best_action_is_no_worse_than_the_average(m: Process) -> Proposition:
    return at_least(m.mdp.bellman(m.values), m.values)


@theorem.claim("2: a backup is monotone")
def higher_values_have_higher_backups(m: Process) -> Proposition:
    v, w = m.any_function("v"), m.any_function("w")
    return implies(at_most(v, w), at_most(m.bellman(v), m.bellman(w)))


@theorem.claim("statement: a greedy step never lowers a value")
def every_greedy_policy_is_no_worse(m: Process) -> Proposition:
    return for_all(greedy_policies(m.mdp, m.values), lambda greedy: at_least(m.under(greedy).values, m.values))


@theorem.refuted("variant: a greedy step always raises a value")
def every_greedy_policy_is_better(m: Process) -> Proposition:
    before = sum(m.values.values())
    return for_all(greedy_policies(m.mdp, m.values), lambda new: greater(sum(m.under(new).values.values()), before))


@theorem.claim("3: with retention, each change is a gain", given=[few_policies])
def values_rise_until_the_end(m: Process) -> Proposition:
    def rises(start: dict[object, object]) -> Proposition:
        steps = pairwise(m.mdp.policy_iteration(start, ties="retain").values)
        return for_all(steps, lambda old, new: at_least(new, old) & greater(sum((new - old).values()), 0))

    return for_all(m.mdp.policies(), rises)


@theorem.claim("statement: iteration stops at an optimum from every start", given=[few_policies])
def iteration_ends_where_no_policy_is_better(m: Process) -> Proposition:
    """The optimum is the largest value of any deterministic policy in each state, so it owes nothing to a solver."""
    everyone = [m.under(policy).values for policy in m.mdp.policies()]
    best = {state: max(values[state] for values in everyone) for state in m.mdp.states}

    def stops_at_the_best(start: dict[object, object]) -> Proposition:
        run = m.mdp.policy_iteration(start, ties="retain")
        return all_of(equal(run.outcome, "stops"), equal(run.values[-1], best))

    return for_all(m.mdp.policies(), stops_at_the_best)


@theorem.claim("4: greedy for the optimal values is optimal")
def greedy_implies_optimal(m: Process) -> Proposition:
    best = m.mdp.solve().values
    return for_all(greedy_policies(m.mdp, best), lambda greedy: equal(m.under(greedy).values, best))


theorem.refuted("4: at gamma = 1", without=[discounted])(greedy_implies_optimal)
