"""The rules of what a pass means, one proposition at a time."""

import pytest
from theorem_text import HEADER

from verify.claims.instance import Instance
from verify.claims.verdict import examine, verdict
from verify.exact import ledger

NAMES = {}
exec(HEADER + "z = Symbol('z')", NAMES)
NAMES["undiscounted"] = eval("loop.mdp.replace(gamma=1).under(loop.policy)", NAMES)
ENDLESS = "MDP([('s', 'a', 's', 1, 1)], gamma=gamma, start='s').under({}).J"


def finding(text, on="loop", given="()", top="None"):
    """`top` is what the module computes while it loads. The claim has its result under that name."""
    with ledger.recording(apart=True):
        names = {**NAMES, "top": eval(top, NAMES)}
        example = NAMES["Example"]("", NAMES[on])
        example.claim("c", given=eval(given, NAMES))(eval(f"lambda m: {text}", names))
    return examine(example.claims[0], Instance(on, NAMES[on]))


HOLDS = [
    "equal(m.J, '2/3')",
    "equal(m.J, Fraction(2, 3))",
    "equal(m.values, {'s': '2/3', 'end': 0})",
    "equal(m.J, 1 / (2 - gamma))",
    "equal((y**2 - 1) / (y - 1), y + 1)",
    "equal(1 / (sqrt(3) - sqrt(2)), sqrt(3) + sqrt(2))",
    "equal({'a', 'b'}, frozenset('ba'))",
    "equal([1, [2, 'a']], (1, (2, 'a')))",
    "unequal(m.J, 1)",
    "unequal(y**2 + 1, 0)",
    "ordered(0, m.J, '2/3', 1)",
    "ordered(sqrt(2), sympy.E, sympy.pi, oo, strict=True)",
    "at_least(y**2, 0)",
    "at_most(Abs(Max(y, 0) - Max(2 * y, 0)), Abs(y))",
    "equal(Max(y, -y), Abs(y))",
    "at_most({'a'}, {'a', 'b'})",
    "diverges(oo)",
    "finite(m.gradient)",
    "implies(greater(y, 1), greater(y**2, y))",
    "implies(equal(y**2, 2), less(y, '3/2'))",
    "for_all([[], [1]], lambda group: for_all(group, lambda n: equal(n, 1)))",
    "equal(1, 1) & equal(2, 2)",
    "equal({Fraction(1, 2), ('s', Fraction(1, 3))}, {Rational(1, 2), ('s', Rational(1, 3))})",
    "equal(sympy.Matrix([[1, 2], [3, 4]]), [[1, 2], [3, 4]])",
    "equal(sympy.Matrix([1, 2]), range(1, 3))",
    "equal(m.values.keys(), {'s', 'end'})",
    "unequal([1, y**2], [2, -1])",
    "unequal('a', 'b')",
    "implies(ordered(0, y, '1/2'), finite(m.expect(Sum(y**t, EPISODE))))",
    "finite(m.under(m.any_policy()).J)",
    "equal(m.expect(Sum(y**t, EPISODE)), 2 / (2 - y))",
    "greater(Max(1 / y**2, 0), 0) & greater(Max(2 / y**2, 0), 0)",
    "unequal('1/2', '1/3')",
    "unequal('a b', 'b a')",
    "at_least(sympy.Piecewise((1 / y, y > 0), (0, True)), 0)",
    "greater(1 / (y - sqrt(2)) ** 2, 0)",
    "greater(m.any_policy()['s']['stay'], 0)",
    "implies(greater(1 / y, 0), greater(y, 0))",
    "implies(greater(Abs(1 / y), -1), unequal(y, 0))",
    "implies(unequal([y, 0], 0), unequal(y, 0))",
    "implies(equal([y, z], 0), equal(y + z, 0))",
    "implies(greater(y, 0), implies(greater(z, 0), greater(y * z, 0)))",
    "implies(implies(unequal([], 0), equal(0, 1)), equal(1, 1))",
    "at_most(y, Abs(y))",
    "unequal({(0, 1)}, {(1, 0)})",
    "equal({frozenset('ab')}, {frozenset('ba')})",
    "finite(m.expect(Sum(1 / y, EPISODE)))",
]
FAILS = [
    "equal(m.J, Rational(2, 3) + Rational(1, 10**400))",
    "equal(sqrt(2), Rational(14142135623730951, 10**16))",
    "equal(m.values, '2/3')",
    "equal(y, 0)",
    "equal(y * (2 * y - 1) * (3 * y - 1) * (y**2 - 1), 0)",
    "equal(m.J, x)",
    "equal({'a'}, {'a', 'b'})",
    "equal('a', 'b')",
    "equal([1, 2], [1, 2, 3])",
    "equal(oo, oo)",
    "equal(oo, 1)",
    "less(oo, oo)",
    "less(m.J, '2/3')",
    "greater(m.J, '2/3')",
    "at_least(m.J, 1)",
    "ordered(1, 1, strict=True)",
    "ordered(1, 3, 2)",
    "unequal(y**2, 2)",
    "greater(y**2, 0)",
    "at_most(y, 10**30)",
    "greater((y - Rational(123, 457))**2, 0)",
    "equal(Abs(y), y)",
    "diverges(10**100)",
    "diverges(-oo)",
    "finite(oo)",
    "finite(-oo)",
    "implies(greater(y, 0), greater(y**2, y))",
    "all_of(implies(greater(y, 1), greater(y, 0)), greater(y, 0))",
    "implies(implies(greater(y, 1), greater(y, 2)), greater(y, 2))",
    "for_all(range(5), lambda n: less(n, 4))",
    "equal(1, 1) & equal(2, 3)",
    "all_of(*[for_all([0], lambda _: equal(n, 2)) for n in (1, 2)])",
    "all_of(at_least(oo, oo), equal(1, 2))",
    "equal(sympy.Matrix(2, 3, range(6)), sympy.Matrix(3, 2, range(6)))",
    "unequal([1, y], [1, 2])",
    "unequal(sympy.Piecewise((1 / y, sympy.Ne(y, 0)), (0, True)), 0)",
    "all_of(finite(1 / y), unequal(y, 0))",
    "all_of(implies(greater(1 / y, 0), equal(1, 1)), unequal(y, 0))",
    "implies(unequal([y, 1], 0), less(y, 0))",
    "less(sympy.exp(Abs(y)), 2)",
    "equal(m.J, 'x')",
    "equal([1, 2], [1, 3])",
    "implies(less(x, 1), greater(x, '3/5') & less(x, '2/5'))",
    "implies(greater(x, '2/5'), less(x, '49/100'))",
    "equal(y, sympy.Dummy('y'))",
    "less(Symbol('p', prime=True), 3)",
    "(d := __import__('collections').Counter(s=1), equal(d, {'s': 2}), d.update(s=1))[1]",
    "(d := {'s': 1, 'end': 0}, v := m.values - d, d.update(m.values), equal(v, 0))[-1]",
]
ERRORS = [
    "True",
    "False",
    "None",
    "m.J == Rational(2, 3)",
    "sympy.Eq(m.J, Rational(2, 3))",
    "[equal(1, 1)]",
    "equal(1, 2) and equal(1, 1)",
    "not equal(1, 2)",
    "equal(True, True)",
    "equal(None, None)",
    "equal(0.5, 0.5)",
    "equal({0.5}, {0.5})",
    "equal({y + 1}, {y + 1})",
    "equal(m.J * 1.5, 1)",
    "at_most(Max(y, 0.5), Max(y, 1))",
    "equal(sympy.nan, sympy.nan)",
    "equal(sympy.zoo, 1)",
    "less(sympy.nan, oo)",
    "diverges(float('inf'))",
    "equal(T, T)",
    "equal(R[1], 0)",
    "equal(t, t)",
    "equal({1}, 1)",
    "equal({0: 1}, [1])",
    "equal(m.values, {'s': '2/3'})",
    "equal({'a': 1}, [1])",
    "less([1], [2, 3])",
    "less('1', '2')",
    "equal(y, Symbol('y', real=True))",
    "for_all([1], lambda n: n == 1)",
    "Proposition()",
    "1 / 0",
    "unequal('1/2', '0.5')",
    "unequal('end', 0)",
    "for_all({'s1': 1}, lambda state, value: unequal(state, 's1'))",
    "at_least(Symbol('z', imaginary=True) ** 2, 0)",
    "at_least(Symbol('z', complex=True) ** 2, 0)",
    "equal((a := Symbol('a', commutative=False)) * (b := Symbol('b', commutative=False)), b * a)",
    "equal(m.J, 1 / (2 - Symbol('gamma', positive=True)))",
    "equal(m.J, Symbol('x', real=True) + Rational(1, 6))",
    "equal(m.values / m.values, 1)",
    "for_all(paths := m.trajectories(2), lambda p: equal(1, 1)) & for_all(paths, lambda p: equal(1, 2))",
    "equal(len(list(paths := m.trajectories(2))), 2) & for_all(paths, lambda p: equal(1, 2))",
    "for_all(pairs := zip('ab', 'cd'), lambda p: equal(1, 1)) & for_all(pairs, lambda p: equal(1, 2))",
    "__import__('sys').exit(0)",
]
UNDECIDED = [
    "at_least(oo, oo)",
    "equal(m.J, x / (1 - gamma * x))",
    "at_least(sympy.exp(y), 1 + y)",
    "equal(open_loop.J, '2/3')",
    "unequal((0, 1), (0, 2))",
    "implies(unequal([y, 1], 0), unequal(y, 0))",
    "implies(implies(unequal([y, 1], 0), equal(0, 1)), equal(0, 1))",
    "implies(equal(x, '1/3'), equal(0, 1))",
    "implies(greater(y, 0), unequal([y**2, y], [1, -1]))",
    "implies(ordered(0, y, 1), finite(m.expect(Sum(y**t + z**t, EPISODE))))",
    "finite(sympy.log(Abs(y)))",
    "finite(sqrt(Abs(y) - 1))",
    "finite(Abs(y) ** Symbol('w'))",
    "finite(sympy.Piecewise((1, y > 0)))",
    "finite(m.expect(Sum(y**t, EPISODE)))",
    "finite(m.variance(Product(m.ratio(m.any_policy())(S[t], A[t]), EPISODE)))",
    "greater(oo, MDP([('s', 'a', 's', 1, 1)], gamma=y, start='s').under({}).J)",
]
EMPTY = [
    "all_of()",
    "ordered(1)",
    "equal({}, {})",
    "equal([], 0)",
    "for_all([], lambda n: equal(n, 1))",
    "implies(equal(1, 2), equal(3, 4))",
    "implies(unequal([], 0), equal(3, 4))",
    "implies(equal(y, 0), finite(1 / y))",
    "implies(less(y**2, 0), equal(y, 4))",
]


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        (text, outcome)
        for texts, outcome in (
            (HOLDS, "holds"),
            (FAILS, "fails"),
            (ERRORS, "error"),
            (UNDECIDED, "undecided"),
            (EMPTY, "empty"),
        )
        for text in texts
    ],
)
def test_a_proposition_has_the_outcome_that_the_rules_give_it(text, outcome):
    assert finding(text).outcome == outcome


@pytest.mark.parametrize(
    "text",
    [
        "unequal(Symbol('p', prime=True), 1)",
        "unequal(Symbol('p', even=True), 1)",
        "unequal(Symbol('q', rational=True) ** 2, 2)",
        "equal(Symbol('z', zero=True), 0)",
    ],
)
def test_a_counterexample_is_all_that_its_symbols_declare(text):
    assert finding(text).outcome in ("holds", "undecided")


def test_no_point_is_lost_to_a_rationalised_denominator():
    """The two sides meet at y = -sqrt(2), where y**2 - 2 is 0."""
    assert finding("unequal(1 / (y - sqrt(2)), -1 / (2 * sqrt(2)))").outcome in ("fails", "undecided")


def test_a_long_chain_of_vector_operations_stays_shallow():
    v = NAMES["loop"].values
    for _ in range(2000):
        v = (v + v) / 2
    assert (str(v["s"]), len(v.source.label) < 100) == ("2/3", True)


def test_a_path_has_no_gradient_where_the_model_uses_the_parameter():
    m = eval("MDP(ROWS, gamma=x, start='s', terminal={'end'}).under(Policy(COIN))", NAMES)
    with pytest.raises(NAMES["InputError"], match="depends on the policy's parameter"):
        _ = NAMES["likelihood"](m, next(m.trajectories(1))).gradient


def test_a_symbolic_instance_supplies_its_conditions():
    assert finding("equal(m.gradient[x], 1 / (1 - gamma * x) ** 2)", "open_loop").outcome == "holds"
    assert finding("at_least(m.J, x)", "open_loop").outcome == "holds"
    assert finding("greater(m.J, x)", "open_loop").point[NAMES["gamma"]] == 0


def test_a_counterexample_meets_the_conditions():
    point = finding("less(m.J, 50)", "open_loop").point
    x, gamma = point[NAMES["x"]], point[NAMES["gamma"]]
    assert 0 < x < 1
    assert 0 <= gamma <= 1
    assert x / (1 - gamma * x) >= 50


def test_a_divisor_is_recorded_though_it_cancels():
    assert [str(c) for c in finding("equal((y**2 - 1) / (y - 1), y + 1)").conditions] == ["Ne(y, 1)"]
    assert [str(c) for c in finding("at_most(Abs(y) / y, 1)").conditions] == ["Ne(y, 0)"]
    assert [str(c) for c in finding("equal(m.values * y / y, m.values)").conditions] == ["Ne(y, 0)"]
    assert [str(c) for c in finding("implies(greater(1 / y, 0), greater(y, 0))").conditions] == ["Ne(y, 0)"]
    assert finding("finite(sympy.Piecewise((1 / y, y > 0), (0, True)))").conditions == ()
    (guarded,) = finding("finite(sympy.Piecewise((1 / y, y > -1), (0, True)))").conditions
    assert [bool(guarded.subs(NAMES["y"], value)) for value in (-2, 0, 1)] == [True, False, True]


@pytest.mark.parametrize("text", ["equal(m.J, m.J)", "equal(1, 2)", "equal(m.J, 0)"])
def test_conditions_that_nothing_meets_give_no_verdict(text):
    NAMES["absurd"] = eval("MDP(ROWS, gamma=-x, start='s', terminal={'end'}).under(Policy(COIN))", NAMES)
    assert finding(text, "absurd").outcome == "undecided"


@pytest.mark.parametrize(
    ("text", "by_identity"),
    [
        ("equal(m.J * y, 2 * y / 3)", True),
        ("at_most(y, y)", False),
        ("equal(Max(y, -y), Abs(y))", False),
        ("implies(greater(y, 0), equal(y, y))", False),
    ],
)
def test_only_an_unconditional_equality_of_normal_forms_is_an_identity(text, by_identity):
    held = finding(text)
    assert (held.outcome, held.by_identity) == ("holds", by_identity)


def test_what_a_symbol_declares_is_among_the_conditions():
    assert [str(c) for c in finding("greater(Symbol('p', positive=True), 0)").conditions] == ["p > 0"]


def test_gamma_is_free_where_another_process_has_it_as_a_symbol():
    """It is 1/2 on the instance, where each of these is true."""
    assert finding(f"equal({ENDLESS}, 2)").outcome == "undecided"
    assert finding("equal(top, 2)", top=ENDLESS).outcome == "undecided"


def test_a_result_from_the_top_of_the_module_brings_its_conditions():
    for on in ("loop", "open_loop"):
        held = finding("greater(top, 0)", on, top=ENDLESS)
        assert (held.outcome, "gamma < 1" in map(str, held.conditions)) == ("holds", True)
    assert finding("less(gamma, 1)", "undiscounted", top=ENDLESS).outcome == "undecided"
    assert finding("finite(top)", top="loop.expect(Sum(y**t, EPISODE))").outcome == "undecided"


def test_a_result_inside_a_claim_cannot_assume_the_instances_gamma_away():
    # At gamma = 1/2 staying is worth 1 + (-2 + 0) / 2 = 0, as stopping is. At any other gamma it is worth more.
    tie = "equal(m.mdp.greedy({'s': -2 + (1 - 2 * GAMMA)**2})['s'], {m.mdp.actions('s')[0]})"
    assert finding(tie.replace("GAMMA", "m.gamma")).outcome == "fails"
    assert finding(tie.replace("GAMMA", "gamma")).outcome == "undecided"
    assert finding("finite(m.values / (1 - gamma))", "undiscounted").outcome == "undecided"
    assert finding("finite(m.values / (1 - gamma))").outcome == "holds"


@pytest.mark.parametrize("lost", ["m.mdp.replace(gamma=0).bellman({'s': V})['s']", "(1 + 0 * vector({'s': V}))['s']"])
def test_the_divisor_of_an_open_entry_is_recorded_before_it_cancels(lost):
    value = lost.replace("V", "1 / Abs(y)")
    assert finding(f"equal({value}, 1)").outcome == "holds"
    assert finding(f"implies(equal(y, 0), equal({value}, 1))").outcome == "empty"


def test_a_failure_is_sought_at_the_values_that_the_instance_fixes():
    NAMES["uneven"] = eval("open_loop.at({x: '5/7', gamma: '1/2'})", NAMES)
    assert str(finding("equal(x, 0)", "uneven").point[NAMES["x"]]) == "5/7"


def test_an_instance_may_have_another_symbol_for_its_discount():
    NAMES["renamed"] = eval("loop.mdp.replace(gamma=y).under(loop.policy)", NAMES)
    assert finding("equal(m.J, '1 / (2 - y)') & equal(m.J, 1 / (2 - gamma))", "renamed").outcome == "holds"
    assert finding("less(gamma, '1/2')", "renamed", "[lambda m: gamma < Rational(1, 2)]").outcome == "holds"


def test_a_claim_sees_no_conditions_from_around_it():
    with ledger.recording([NAMES["y"] > 0]):
        assert finding("greater(y, 0)").outcome == "fails"


def test_a_failure_gives_its_place():
    case = finding("for_all([3], lambda i: for_all([4], lambda j: equal({'a': [0, [i]]}, {'a': [0, [i, j]]})))").case
    assert (case.variables, case.keys, case.left, case.right) == ((("i", 3), ("j", 4)), ("a", 1, "length"), 1, 2)


def test_hypotheses_come_before_the_claim():
    assert finding("1 / 0", given="[acyclic]").outcome == "aside"
    assert finding("equal(1, 1)", given="[acyclic, lambda m: 1 / 0]").outcome == "aside"
    assert finding("equal(1, 1)", given="[lambda m: None]").outcome == "error"
    assert finding("equal(1, 1)", given="[lambda m: m.gamma > 1]").outcome == "aside"


def test_a_hypothesis_on_what_the_instance_fixes_is_tested():
    assert finding("equal(1, 1)", given="[lambda m: gamma < Rational(1, 4)]").outcome == "aside"
    assert finding("equal(1, 1)", given="[lambda m: x > Rational(1, 2)]").outcome == "aside"
    assert finding("equal(1, 1)", given="[lambda m: (gamma < Rational(1, 4)) & (y > 0)]").outcome == "aside"
    assert finding("equal(1, 1)", given="[lambda m: x > gamma]").outcome == "aside"
    held = finding("equal(m.J, 1 / (2 - gamma))", given="[lambda m: gamma < Rational(3, 4)]")
    assert (held.outcome, held.conditions) == ("holds", ())


def test_a_hypothesis_on_symbols_is_assumed():
    assert finding("less(gamma, 1)", "open_loop").outcome == "fails"
    assert finding("less(gamma, 1)", "open_loop", "[discounted]").outcome == "holds"
    assert finding("finite(m.expect(Sum(y**t, EPISODE)))", given="[lambda m: y**2 < 1]").outcome == "holds"
    assert finding("less(m.J, 1)", "open_loop", "[lambda m: x < Rational(1, 2)]").outcome == "holds"


@pytest.mark.parametrize(
    ("outcomes", "claim", "refuted", "on_one_model"),
    [
        ("holds aside empty", "pass", "fail", "unrefuted"),
        ("holds undecided", "undecided", "undecided", "undecided"),
        ("holds undecided error", "error", "error", "error"),
        ("holds undecided error fails", "fail", "pass", "pass"),
        ("aside", "undecided", "undecided", "unrefuted"),
        ("empty", "undecided", "undecided", "unrefuted"),
        ("", "undecided", "undecided", "undecided"),
    ],
)
def test_fail_outranks_error_then_undecided_then_pass(outcomes, claim, refuted, on_one_model):
    assert verdict("claim", outcomes.split()) == claim
    assert verdict("claim", outcomes.split(), one_model=True) == claim
    assert verdict("refuted", outcomes.split()) == refuted
    assert verdict("refuted", outcomes.split(), one_model=True) == on_one_model
