import shlex
from fractions import Fraction

import pytest
from theorem_text import checked, results, statuses, write

from verify import InputError
from verify.claims.runner import Options, check, listing
from verify.claims.targets import resolve
from verify.formats.source import ModelSource

GRADIENT = """
theorem = Theorem("Gradient", given=[terminates], instances=[loop])
theorem.claim("true")(lambda m: equal(m.gradient, m.expect(Sum(gamma**t * psi[t] * G[t], EPISODE))))
theorem.claim("false")(lambda m: equal(m.gradient, m.expect(Sum(psi[t] * G[t], EPISODE))))
theorem.refuted("false: refuted")(lambda m: equal(m.gradient, m.expect(Sum(psi[t] * G[t], EPISODE))))
theorem.refuted("true: refuted")(lambda m: equal(m.J, m.expect(G[0])))
theorem.cited("A1", "No instance can check it.")
"""


def test_each_kind_of_claim_gets_its_status(tmp_path):
    assert statuses(checked(tmp_path, GRADIENT)) == {
        "true": "pass",
        "false": "fail",
        "false: refuted": "pass",
        "true: refuted": "fail",
        "A1": "cited",
    }


def test_a_failure_can_be_checked_by_hand(tmp_path):
    failure = checked(tmp_path, GRADIENT)["false"]
    working = failure.working
    assert (working.instance, working.point) == ("delay", {"x": "1/2", "gamma": "1/2"})
    assert (working.left.label, working.left.value, working.right.value) == ("gradient of J", "1/2", "1")
    assert [row[1:] for row in working.tables[0].rows] == [("1/2", "2"), ("1/2", "0")]
    assert working.tables[0].rest == "0"
    assert '"false"' in (tmp_path / "draft.py").read_text().splitlines()[failure.line - 1]
    assert list(results(check(resolve(shlex.split(failure.again)[2:]), Options()))) == ["false", "false: refuted"]


def test_a_pass_states_its_scope(tmp_path):
    scope = checked(tmp_path, GRADIENT)["true"].scope
    assert "2 set aside by terminates" in scope
    assert "where 0 <= gamma <= 1, 0 < x < 1" in scope
    assert "generic 2 by 2 MDP" in scope


@pytest.mark.parametrize(
    "estimator",
    [
        "Sum(gamma**t * psi[t] * G[t + 1], EPISODE)",
        "Sum((1 - gamma)**t * psi[t] * G[t], EPISODE)",
        "Sum(gamma**(2 * t) * psi[t] * G[t], EPISODE)",
        "Sum(gamma**t * psi[t] * R[t + 1], EPISODE)",
        "Sum(gamma**t * psi[t] * G[t], (t, 0, T - 2))",
        "Sum(gamma**t * psi[t] * G[t], (t, 0, 5))",
        "Sum(gamma**t * psi[t] * Sum(gamma**(k - t) * R[k + 1]**2, (k, t, T - 1)), EPISODE)",
        "Sum(gamma**t * psi[t] * Sum(gamma**(k - t) * Abs(R[k + 1]), (k, t, T - 1)), EPISODE)",
        "Sum(gamma**t * psi[t] * Sum(R[k + 1], (k, t, T - 1)), EPISODE)",
    ],
)
def test_the_panel_catches_a_near_miss_that_a_blind_instance_hides(tmp_path, estimator):
    body = f"""
    blind = MDP([("s", "a", "end", 0, 1), ("s", "b", "end", 0, 1)], gamma=1, start="s", terminal="end")
    theorem = Theorem("Blind", given=[terminates], instances=[blind])
    theorem.claim("c")(lambda m: equal(m.gradient, m.expect({estimator})))
    """
    assert checked(tmp_path, body)["c"].status == "fail"


def test_a_symbolic_failure_is_replayed_at_a_point(tmp_path):
    body = 'Example("", open_loop).claim("c")(lambda m: equal(m.J, x / (1 - x / 2)))'
    working = checked(tmp_path, body)["c"].working
    x, gamma = (Fraction(working.point[name]) for name in ("x", "gamma"))
    assert (working.left.value, working.right.value) == (str(x / (1 - gamma * x)), str(x / (1 - x / 2)))


def test_a_check_of_short_paths_gives_the_mass_not_examined(tmp_path):
    body = 'Example("", loop).claim("c")(lambda m: on_every_path(m, lambda path: at_most(len(path), 3), 3))'
    assert "paths of up to 3 steps only, with mass not examined: 1/8" in checked(tmp_path, body)["c"].scope


def test_code_that_branches_is_not_said_to_hold_for_all_values(tmp_path):
    body = """
    example = Example("", open_loop)
    def half(m):
        return m.gamma == Rational(1, 2)
    example.claim("plain")(lambda m: equal(m.J, m.values["s"]))
    example.claim("branches")(lambda m: equal(m.J, m.values["s"] + int(half(m))))
    """
    claims = checked(tmp_path, body)
    assert "for all gamma, x" in claims["plain"].scope
    assert "for generic gamma, x" in claims["branches"].scope


def test_conditions_of_results_from_the_top_of_the_module_reach_the_scope(tmp_path):
    body = """
    J = open_loop.J
    Example("", loop).claim("c")(lambda m: equal(J, x / (1 - gamma * x)))
    """
    assert "0 < x < 1" in checked(tmp_path, body)["c"].scope


def test_a_result_from_the_top_of_the_module_cannot_assume_the_instances_gamma_away(tmp_path):
    body = """
    V = MDP([("s", "a", "s", 1, 1)], gamma=gamma, start="s").under({}).J
    Example("", loop.mdp.replace(gamma=1).under(loop.policy)).claim("c")(lambda m: unequal(gamma, 1))
    Example("", loop).claim("d")(lambda m: equal(V * (1 - gamma), 1))
    """
    assert statuses(checked(tmp_path, body)) == {"c": "undecided", "d": "pass"}


def test_paths_that_were_kept_from_earlier_still_count_as_cut_off(tmp_path):
    body = """
    from functools import cache
    example, kept = Example("", loop), {}
    @cache
    def cached(m):
        return list(m.trajectories(2))
    def stored(m):
        if m not in kept:
            kept[m] = list(m.trajectories(2))
        return kept[m]
    for id in "ab":
        example.claim(f"cached {id}")(lambda m: for_all(cached(m), lambda path: at_most(len(path), 2)))
        example.claim(f"stored {id}")(lambda m: for_all(stored(m), lambda path: at_most(len(path), 2)))
    """
    scopes = [claim.scope for claim in checked(tmp_path, body, jobs=1).values()]
    assert ["2 steps only, with mass not examined: 1/4" in scope for scope in scopes] == [True] * 4
    body = """
    PATHS = list(loop.trajectories(2))
    Example("", loop).claim("c")(lambda m: for_all(PATHS, lambda path: at_most(len(path), 2)))
    """
    assert "1/4 at the top of the module" in checked(tmp_path, body)["c"].scope


def test_a_point_that_python_code_rules_out_refutes_nothing(tmp_path):
    """J = x / (1 - gamma x) is above x, except at gamma = 0."""
    body = """
    example = Example("", open_loop)
    example.claim("hypothesis", given=[lambda m: m.gamma != 0])(lambda m: greater(m.J, x))
    example.claim("relation", given=[lambda m: sympy.Ne(m.gamma, 0)])(lambda m: greater(m.J, x))
    example.claim("branch")(lambda m: equal(m.J, x) if m.gamma == 0 else greater(m.J, x))
    example.claim("false branch")(lambda m: equal(m.J, 5) if m.gamma == 0 else greater(m.J, x))
    """
    assert list(statuses(checked(tmp_path, body)).values()) == ["undecided", "pass", "undecided", "fail"]


def test_a_false_claim_about_a_formula_shows_the_formulas_value(tmp_path):
    working = checked(tmp_path, 'Example("", open_loop).claim("c")(lambda m: equal(m.J.diff(x), 1))')["c"].working
    x, gamma = (Fraction(working.point[name]) for name in ("x", "gamma"))
    assert working.left.value == str(1 / (1 - gamma * x) ** 2)


def test_no_claim_can_stop_the_others(tmp_path):
    body = """
    import os, flint
    example = Example("", loop)
    example.claim("raises")(lambda m: m.values["nowhere"])
    example.claim("exits")(lambda m: os._exit(0))
    example.claim("hangs in FLINT")(lambda m: flint.fmpz(2**1277 - 1).factor())
    example.claim("prints")(lambda m: print("noise") or equal(1, 1))
    example.todo("unwritten")
    example.claim("no function")
    """
    claims = checked(tmp_path, body, seconds=1)
    assert statuses(claims) == {
        "raises": "error",
        "exits": "error",
        "hangs in FLINT": "undecided",
        "prints": "pass",
        "unwritten": "undecided",
        "no function": "undecided",
    }
    assert "KeyError" in claims["raises"].message
    assert 'example.claim("raises")' in claims["raises"].message


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("raise SystemExit(0)", "SystemExit"),
        ("import os; os._exit(0)", "exit status 0"),
        ("def broken(:", "line 13"),
        ("e = Example('', loop); e.cited('a', 'b'); e.cited('a', 'c')", "two claims have the id"),
        ("Theorem('').refuted('a', without=[terminates])", "not among the theorem's hypotheses"),
        ("Theorem('', given=['terminates'])", "not a hypothesis"),
        ("Theorem('', instances=[ROWS])", "not a list"),
        ("Theorem('', document='absent.txt').cited('a', 'b')", "absent.txt"),
    ],
)
def test_a_module_that_cannot_load_is_an_error(tmp_path, body, cause):
    (claim,) = checked(tmp_path, body).values()
    assert claim.status == "error"
    assert cause in claim.message


def test_a_module_has_the_claims_that_it_defines_and_not_those_it_imports(tmp_path):
    write(tmp_path, 'other = Example("", loop); other.claim("theirs")(lambda m: equal(1, 2))', "neighbour")
    body = """
    from neighbour import other
    for n in (1, 2):
        Example("", loop).claim(f"own {n}")(lambda m: equal(1, 1))
    """
    assert statuses(checked(tmp_path, body)) == {"own 1": "pass", "own 2": "pass"}


def test_a_label_of_the_document_without_a_claim_fails(tmp_path):
    (tmp_path / "proof.txt").write_text("[F1]\nA fact.\n[F2]\nAnother.\n1.1 A step, by [F1].\n")
    body = """
    example = Example("", loop, document="proof.txt")
    example.cited("F1", "A definition.")
    example.claim("1.1: part")(lambda m: equal(1, 1))
    """
    assert statuses(checked(tmp_path, body)) == {"F1": "cited", "1.1: part": "pass", "F2": "fail"}


def test_the_report_is_the_same_on_any_number_of_cores(tmp_path):
    targets = resolve([str(write(tmp_path, GRADIENT))])
    assert check(targets, Options(jobs=1, detail=True)) == check(targets, Options(jobs=3, detail=True))


def test_nothing_selected_is_bad_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="no theorems folder"):
        resolve([])
    with pytest.raises(InputError, match='Did you mean "tied_greedy"'):
        resolve(["tied_gredy"])
    with pytest.raises(InputError, match="selects no claim"):
        listing(resolve(["tied_greedy::2"]), Options())
    with pytest.raises(InputError, match="holds no claims"):
        listing(resolve([str(write(tmp_path, ""))]), Options())


def test_a_local_theorem_comes_before_the_library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "theorems").mkdir()
    own = write(tmp_path / "theorems", "", "tied_greedy")
    assert resolve(["tied_greedy"])[0].paths == (own,)
    assert resolve(["tied_greedy"], bundled=True)[0].paths != (own,)


def on_model(tmp_path, rows, **source):
    path = tmp_path / "model.csv"
    path.write_text("state,action,next_state,reward,probability\n" + rows)
    return checked(tmp_path, GRADIENT, model=ModelSource(str(path), gamma="1/2", start="s", **source))


def test_a_near_miss_that_the_users_model_cannot_tell_apart_is_unrefuted(tmp_path):
    claims = on_model(tmp_path, "s,a,end,1,1\ns,b,end,0,1\n", terminal=("end",))
    assert [claims[id].status for id in ("true", "false: refuted")] == ["pass", "unrefuted"]
    assert "--model" in claims["true"].again


def test_the_hypothesis_that_the_users_model_misses_is_named(tmp_path):
    claim = on_model(tmp_path, "s,a,s,1,1\ns,b,s,0,1\n")["true"]
    assert claim.status == "undecided"
    assert "misses the hypothesis terminates" in claim.message


def test_a_near_miss_whose_hypothesis_the_users_model_misses_is_unrefuted(tmp_path):
    claim = on_model(tmp_path, "s,a,s,1,1\ns,b,s,0,1\n")["false: refuted"]
    assert claim.status == "unrefuted"
    assert "misses the hypothesis terminates" in claim.message


@pytest.mark.parametrize("example", ["loop", "open_loop", "loop.mdp", "open_loop.mdp"])
def test_an_example_beside_a_theorem_runs_on_its_own_model_or_when_named(tmp_path, example):
    body = f"""
    Theorem("").claim("general")(lambda m: equal(m.gamma, gamma))
    Example("", {example}).claim("particular")(lambda m: equal(m.gamma, "1/9"))
    """
    module, saved = write(tmp_path, body), checked(tmp_path, body)["particular"].working.model

    def on(text, selector=""):
        (tmp_path / "model.toml").write_text(text)
        report = check(resolve([f"{module}{selector}"]), Options(ModelSource(str(tmp_path / "model.toml")), jobs=1))
        return statuses(results(report)), ["draft::particular" in note for note in report.notes]

    other = saved.replace('"end"', '"goal"') if "open" in example else saved.replace('gamma = "1/2"', "gamma = 0")
    assert on(saved) == ({"general": "pass", "particular": "fail"}, [])
    assert on(other) == ({"general": "pass"}, [True])
    assert on(other, "::particular") == ({"particular": "fail"}, [])


def test_a_document_without_labels_is_undecided_and_a_gap_points_at_its_theorem(tmp_path):
    (tmp_path / "prose.txt").write_text("It is obvious.\n")
    (tmp_path / "proof.txt").write_text("[F1] A fact.\n")
    body = """
    Example("", loop, document="prose.txt").cited("a", "A definition.")
    Example("", loop, document="proof.txt").cited("b", "A definition.")
    """
    claims = checked(tmp_path, body)
    assert statuses(claims) == {"a": "cited", "b": "cited", "prose.txt": "undecided", "F1": "fail"}
    assert "proof.txt" in (tmp_path / "draft.py").read_text().splitlines()[claims["F1"].line - 1]


def test_a_claim_added_to_an_imported_theorem_is_not_lost(tmp_path):
    write(tmp_path, 'theirs = Example("", loop); theirs.claim("true")(lambda m: equal(1, 1))', "base")
    write(tmp_path, 'from base import theirs; theirs.claim("false")(lambda m: equal(1, 2))')
    claims = results(check(resolve([str(tmp_path)]), Options()))
    assert statuses(claims) == {"true": "pass", "(module)": "error"}
    assert "belongs to another module" in claims["(module)"].message


def test_a_claim_that_reads_a_global_for_its_instance_says_so(tmp_path):
    body = """
    theorem = Theorem("", given=[acyclic])
    theorem.claim("global")(lambda m: equal(loop.J, "2/3"))
    theorem.claim("closure")(lambda m: for_all([0], lambda _: equal(m.J, m.J)))
    """
    scopes = [claim.scope for claim in checked(tmp_path, body).values()]
    assert [scope.startswith("the claim never reads its instance") for scope in scopes] == [True, False]


def test_a_failure_names_its_sides_and_only_the_symbols_that_matter(tmp_path):
    body = """
    example, z, w = Example("", loop), Symbol("z"), Symbol("w")
    example.claim("finite")(lambda m: finite(m.expect(3**T)))
    example.claim("literal")(lambda m: less(m.expect(T), 2))
    example.claim("both")(lambda m: less(m.expect(T), m.variance(T)))
    example.claim("symbols")(lambda m: equal(w, w) & implies(greater(z, 0), equal(y, 0)))
    example.claim("another policy")(lambda m: equal(m.under({"s": "stop"}).expect(T), 2))
    """
    *sides, symbols, other = (claim.working for claim in checked(tmp_path, body).values())
    labels = [(working.left.label[:2], working.right.label[:3]) for working in sides]
    assert labels == [("E[", "rig"), ("E[", "rig"), ("E[", "Var")]
    assert (set(symbols.point), set(other.point)) == ({"x", "gamma", "y", "z"}, {"gamma"})


def test_a_scope_leaves_out_divisors_that_its_bounds_keep_from_zero(tmp_path):
    body = """
    theorem = Theorem("", given=[full_support])
    theorem.claim("c")(lambda m: for_all(m.action_values, lambda s, a: finite(1 / (y * m.probability(s, a)))))
    """
    assert checked(tmp_path, body)["c"].scope.endswith("action probability is positive and y != 0")
