"""Changing a tied greedy action can cycle, while retention stops.

One state has two actions, a and b. Each pays 0 and stays, and gamma = 1/2. From the policy that takes a, exact policy
iteration stops after one evaluation if it retains a tied action, and alternates for ever if it switches.

Every value here is 0, which wrong backups reproduce too. So the operators are checked on a symbolic v, and the
controls start from b and break the tie.

Source: Sutton and Barto, Reinforcement Learning: An Introduction, second edition, section 4.3 and exercise 4.4.
"""

from sympy import Abs, Symbol

from verify import MDP, Example, Proposition, all_of, at_most, equal, for_all, implies

v, w = Symbol("v"), Symbol("w")
A, B = {"s": "a"}, {"s": "b"}
tied = MDP([("s", "a", "s", 0, 1), ("s", "b", "s", 0, 1)], gamma="1/2", start="s")
untied = MDP([("s", "a", "s", 0, 1), ("s", "b", "s", 1, 1)], gamma="1/2", start="s")

example = Example("Changing a tied greedy action can cycle, while retention stops", tied)


@example.claim("F1")
def both_actions_stay_and_pay_nothing(m: MDP) -> Proposition:
    return equal(m.rows, [("s", "a", "s", 0, 1), ("s", "b", "s", 0, 1)])


@example.claim("F2")
def either_backup_halves_v(m: MDP) -> Proposition:
    return for_all(m.policies(), lambda policy: equal(m.under(policy).bellman({"s": v}), v / 2))


@example.refuted("F2: a backup without the discount")
def backup_keeps_v(m: MDP) -> Proposition:
    return equal(m.under(A).bellman({"s": v}), v)


example.cited("F3", "It defines the procedure. Steps 2.1 and 3.1 run it.")
example.cited("F4", "It defines a greedy action. Step 2.1 computes the greedy set.")


@example.claim("F5")
def each_backup_contracts_to_one_fixed_point(m: MDP) -> Proposition:
    def contracts(policy: dict[object, object]) -> Proposition:
        process = m.under(policy)
        at_v, at_w = process.bellman({"s": v})["s"], process.bellman({"s": w})["s"]
        return all_of(
            at_most(Abs(at_v - at_w), m.gamma * Abs(v - w)),
            equal(process.bellman(process.values), process.values),
            implies(equal(at_v, v), equal(v, process.values["s"])),
        )

    return for_all(m.policies(), contracts)


@example.claim("1.1")
def either_policy_is_worth_nothing(m: MDP) -> Proposition:
    return for_all(m.policies(), lambda policy: equal(m.under(policy).values, 0))


@example.claim("2.1: both actions are greedy")
def both_actions_are_greedy(m: MDP) -> Proposition:
    values = m.under(A).values
    return all_of(equal(m.action_values(values), 0), equal(m.greedy(values)["s"], {"a", "b"}))


@example.claim("2.1: retention stops after one evaluation")
def retention_stops(m: MDP) -> Proposition:
    run = m.policy_iteration(A, ties="retain")
    return all_of(equal(run.outcome, "stops"), equal(run.policies, [A]))


@example.claim("2.2")
def switching_has_period_two(m: MDP) -> Proposition:
    run = m.policy_iteration(A, ties="switch")
    return all_of(equal(run.period, 2), equal(run.policies, [A, B]), equal(run.greedy, [{"s": {"a", "b"}}] * 2))


@example.claim("3.1")
def the_model_tells_the_rules_apart(m: MDP) -> Proposition:
    return for_all(
        m.policies(),
        lambda start: equal(
            [m.policy_iteration(start, ties).outcome for ties in ("retain", "switch")], ["stops", "cycles"]
        ),
    )


@example.refuted("3.1: every rule that does not retain will cycle")
def taking_the_last_maximiser_cycles(m: MDP) -> Proposition:
    return equal(m.policy_iteration(A, ties="last").outcome, "cycles")


@example.claim("control: taking the last maximiser stops after two evaluations")
def last_stops_at_b(m: MDP) -> Proposition:
    run = m.policy_iteration(A, ties="last")
    return all_of(equal(run.outcome, "stops"), equal(run.policies, [A, B]))


@example.refuted("control: taking the first maximiser is retention")
def first_looks_like_retention(m: MDP) -> Proposition:
    def same(start: dict[object, object]) -> Proposition:
        return equal(m.policy_iteration(start, ties="first").policies, m.policy_iteration(start).policies)

    return for_all(m.policies(), same)


control = Example("Without the tie, the rules agree", untied)


@control.claim("control: without the tie, every rule stops at b")
def every_rule_finds_the_better_action(m: MDP) -> Proposition:
    def finds_b(ties: str) -> Proposition:
        run = m.policy_iteration(A, ties)
        return all_of(equal(run.outcome, "stops"), equal(run.policies, [A, B]), equal(run.values, [{"s": 0}, {"s": 2}]))

    return for_all(["retain", "switch", "first", "last"], finds_b)
