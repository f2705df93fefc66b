from fractions import Fraction
from itertools import islice, permutations, product, takewhile

import pytest
from hypothesis import given, settings
from sympy import Matrix
from theorem_text import checked, results, write

from verify import processes
from verify.claims.enumeration import small_models
from verify.claims.generic import Shape, generic
from verify.claims.plan import Plan
from verify.claims.runner import Options
from verify.claims.search import search
from verify.claims.sketch import Action, Outcome, Sketch
from verify.claims.targets import resolve
from verify.formats.source import ModelSource
from verify.notation import G

QUICK = {"models": 60, "random": 10}


def searched(folder, body, options=None, progress=lambda *_: None, **plan):
    report = search(resolve([str(write(folder, body))]), options or Options(), Plan(**plan), progress)
    return results(report)["c"]


def claim(statement, given="terminates, discounted", kind="claim"):
    return f'Theorem("", given=[{given}]).{kind}("c")(lambda m: {statement})'


GRADIENT = "equal(m.gradient, m.expect(Sum(gamma**t * psi[t] * G[t], EPISODE)))"


@pytest.mark.parametrize(
    ("estimator", "rows"),
    [
        ("Sum(psi[t] * G[t], EPISODE)", 2),
        ("Sum(gamma**t * psi[t] * G[t + 1], EPISODE)", 2),
        ("Sum(gamma**t * psi[t] * (G[t] - R[t + 1]), EPISODE)", 2),
    ],
)
def test_a_near_miss_ends_at_a_minimal_model_that_fails_again(tmp_path, estimator, rows):
    body = claim(f"equal(m.gradient, m.expect({estimator}))")
    found = searched(tmp_path, body, save=tmp_path / "saved")
    source = ModelSource(found.saved)
    assert (found.status, len(source.read().law.targets)) == ("fail", rows)
    assert "minimal: none has fewer rows" in found.scope
    again = checked(tmp_path, body, model=source)["c"]
    assert (again.status, again.working.left, again.working.right) == ("fail", found.working.left, found.working.right)


def test_saving_never_replaces_another_file(tmp_path):
    own = tmp_path / "draft-c.toml"
    own.write_text("mine")
    assert searched(tmp_path, claim("equal(m.J, 0)"), save=tmp_path).saved == str(tmp_path / "draft-c-2.toml")
    assert own.read_text() == "mine"


def test_the_gradient_theorem_is_proved_by_size(tmp_path):
    found = searched(tmp_path, claim(GRADIENT), **QUICK)
    assert found.status == "pass"
    assert found.scope.startswith("every MDP with up to 2 states and 2 actions")
    assert "one reward for each transition" in found.scope


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        ("equal(m.J, m.expect(G[0], ended=True))", "discounted"),
        ("equal(m.expect(1, ended=True), 1)", ""),
        ("equal(m.under(mu := m.any_policy()).J, m.expect(Product(m.ratio(mu)(S[t], A[t]), EPISODE) * G[0]))", None),
    ],
)
def test_what_holds_only_with_full_support_is_not_proved(tmp_path, statement, given):
    found = searched(tmp_path, claim(statement, "terminates, discounted" if given is None else given), **QUICK)
    assert found.status != "pass"
    assert "every MDP" not in found.scope


@pytest.mark.parametrize(
    ("statement", "given", "reason"),
    [
        (f"{GRADIENT} if m.J != 7 else equal(0, 1)", "terminates, discounted", "the claim branches"),
        ("equal(m.J, m.expect(G[0]))", "discounted", "do not include terminates"),
        ("at_least(m.gamma, 0)", "", "not an identity"),
        ("equal(m.J, m.under(m.policy).J)", "discounted", "the claim uses policy"),
        ("equal(m.J, m.J + 0 * len([likelihood]))", "discounted", "the claim uses likelihood"),
        ("equal((y**2 - 1) / (y - 1) * m.J, (y + 1) * m.J)", "discounted", "more conditions"),
        ("equal(m.expect(Product(gamma, EPISODE) * psi[0]) * 0, 0)", "terminates", "the claim uses Product"),
        ("equal(m.expect(Product(gamma, EPISODE), episodes=2) * 0, 0)", "terminates", "the claim uses Product"),
        ("equal(len({m.J: 0, 77: 0}), 2)", "discounted", "the claim branches"),
        ("equal(*[m.J / (7 * gamma - 1)] * 2)", "discounted", "more conditions"),
        ("equal(loop.J, '2/3')", "discounted", "never reads its instance"),
        ("equal(m.expect(sympy.sign(m.expect(T) + 1)), 1)", "terminates", "the claim uses sign"),
        ("equal(m.J.subs(77, 0), m.J)", "discounted", "the claim uses subs"),
        ("equal(sum({v: 1 for v in [m.J, 77]}.values()), 2)", "discounted", "builds a dict"),
        ("equal(m.J, m.expect(G[0]))", "discounted, numeric", "it misses numeric"),
    ],
)
def test_a_scope_goes_no_further_than_its_proof(tmp_path, statement, given, reason):
    found = searched(tmp_path, claim(statement, given), states=1, **QUICK)
    assert found.status == "pass"
    assert "every MDP" not in found.scope
    assert reason in found.scope


def test_a_divisor_that_the_hypotheses_keep_from_zero_leaves_a_proof_whole(tmp_path):
    body = claim("equal(m.expect(Sum(gamma**t, EPISODE)), (1 - m.expect(gamma**T)) / (1 - gamma))")
    assert searched(tmp_path, body, states=1, models=10, random=0).scope.startswith("every MDP with up to 1 state")


def test_an_error_on_the_generic_model_is_given_as_the_cause(tmp_path):
    body = claim("equal(2 ** m.mdp.rows[0][3], 2 ** m.mdp.rows[0][3])")
    assert "by 2 MDP: the exponent r0a0 is not supported" in searched(tmp_path, body, states=1, **QUICK).scope


def test_a_generic_failure_becomes_a_plain_model(tmp_path):
    body = """
    def stochastic_only(m):
        return len(m.mdp.rows) >= 10 and len(m.mdp.states) == 3
    Theorem("", given=[stochastic_only]).claim("c")(lambda m: equal(m.J, 0))
    """
    found = searched(tmp_path, body, models=1, random=0, save=tmp_path)
    law = ModelSource(found.saved).read().law
    assert (found.status, len(law.targets), set(map(str, law.rewards))) == ("fail", 10, {"0", "1"})
    assert "not known to be minimal" in found.scope


def test_random_models_reach_past_the_size(tmp_path):
    found = searched(tmp_path, claim("less(len(m.mdp.rows), 10)", "numeric"), states=1, models=1)
    assert (found.status, found.working.left.value) == ("fail", "10")
    assert found.again == f"verify search {tmp_path}/draft.py::c --states 1 --models 1"


def test_random_models_reach_large_continuing_tasks_however_slow_the_claim(tmp_path):
    """Hypothesis would take a failure that is slow the first time for a flaky one."""
    body = """
    import time
    pause = iter([0.3])
    @Theorem("", given=[continuing, numeric]).claim("c")
    def small(m):
        time.sleep(next(pause, 0) if len(m.mdp.rows) >= 8 else 0)
        return less(len(m.mdp.rows), 8)
    """
    found = searched(tmp_path, body, models=0, random=50)
    assert (found.status, found.working.left.value) == ("fail", "8")


def test_the_search_is_the_same_on_any_number_of_cores(tmp_path):
    first, second = (searched(tmp_path, claim(GRADIENT), Options(jobs=n), states=1, **QUICK) for n in (1, 3))
    assert first == second


def test_a_spent_budget_is_reported_lists_no_models_and_proves_nothing(tmp_path):
    found = searched(tmp_path, claim(GRADIENT), budget=1e-9, states=8, actions=6, models=10**9)
    assert "stopped early" in found.scope
    assert "every MDP" not in found.scope


def test_an_interrupt_reports_what_was_covered_and_is_no_pass(tmp_path):
    def interrupt(done, total, stage):
        if "generic" in stage:
            raise KeyboardInterrupt

    found = searched(tmp_path, claim(GRADIENT), progress=interrupt, **QUICK)
    assert found.status == "undecided"
    assert "small models" in found.scope


def test_small_models_are_all_there_once_each():
    """Against every labelled model of up to 3 rows, each reduced to the set of its relabellings."""

    def orbit(states):
        return frozenset(
            tuple(
                tuple(sorted((w, tuple(sorted((place[t], r) for t, r, _ in rows))) for w, rows in states[s]))
                for s in order
            )
            for order in ((0, *rest) for rest in permutations(range(1, len(states))))
            for place in [{-1: -1} | {s: i for i, s in enumerate(order)}]
        )

    expected = set()
    for size in (1, 2, 3):
        outcomes = [Outcome(t, Fraction(r)) for t in range(-1, size) for r in (0, 1)]
        most = 4 - size
        actions = [Action(w, rows) for n in range(1, most + 1) for rows in permutations(outcomes, n) for w in (0, 1)]
        states = [(a,) for a in actions] + list(product(actions, repeat=2))
        states = [s for s in states if any(a.weight for a in s) and sum(len(a.outcomes) for a in s) <= most]
        sketches = (Sketch(Fraction(1), layout) for layout in product(states, repeat=size))
        expected |= {orbit(s.states) for s in sketches if s.rows <= 3 and s.is_connected}
    listed = [orbit(s.states) for s in takewhile(lambda s: s.rows <= 3, small_models(3, 2)) if s.gamma == 1]
    assert len(listed) == len(expected)
    assert set(listed) == expected
    rows = [sketch.rows for sketch in islice(small_models(2, 2), 3000)]
    assert rows == sorted(rows)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(processes().filter(lambda m: m.gamma < 1))
def test_the_exported_strategy_gives_processes_on_which_both_routes_agree(m):
    assert m.expect(G[0]) == m.J


def test_a_large_generic_model_still_has_every_mass_free():
    """Its masses are written around their mean under the policy. The change of variables must have full rank."""
    m = generic([Shape(3, 3), Shape(3, 2), Shape(1, 1)]).subject
    free = [row[4] for row in m.mdp.rows if row[2] != "end"] + list(m.policy.point.values())
    symbols = sorted(Matrix(free).free_symbols, key=str)
    assert Matrix(free).jacobian(symbols).subs(dict.fromkeys(symbols, 1)).rank() == len(free) == 7 * 3 + 3


def test_a_failure_on_a_large_generic_model_is_replayed_in_numbers(tmp_path):
    body = claim("equal(m.J, m.expect(G[0]) + len(m.mdp.rows) // 40)")
    found = searched(tmp_path, body, states=4, models=1, random=0)
    assert (found.status, found.working.instance) == ("fail", "a model of 40 rows")
