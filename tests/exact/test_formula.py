import random
import subprocess
import sys
from fractions import Fraction

import pytest
import sympy
from flint import fmpq

from verify.errors import InputError, VerifyError
from verify.exact import ledger
from verify.exact.formula import parse
from verify.exact.numbers import number, text

x, y = sympy.symbols("x y")


@pytest.mark.parametrize(
    ("formula", "p", "q"),
    [
        ("1/3", 1, 3),
        (" -.25 ", -1, 4),
        ("1e-7", 1, 10**7),
        ("2.5E+2", 250, 1),
        ("12.5%", 1, 8),
        ("\N{MINUS SIGN}3", -3, 1),
        ("1 - 2 - 3", -4, 1),
        ("8/4/2", 1, 1),
        ("1/2*3", 3, 2),
        ("-2**2", -4, 1),
        ("2^-2", 1, 4),
        ("2**3**2", 512, 1),
        ("0**0", 1, 1),
        ("(-1)**(10**100 + 1)", -1, 1),
        ("sqrt(9/4)", 3, 2),
        ("exp(2*log(3))", 9, 1),
    ],
)
def test_a_formula_has_its_usual_meaning(formula, p, q):
    assert parse(formula) == fmpq(p, q)


def random_formula(rng, depth):
    """Text, and its value at x = 3/7 by Python's own fractions."""
    if depth == 0:
        n = rng.randint(1, 999)
        return rng.choice([("x", Fraction(3, 7)), (str(n), Fraction(n)), (f"0.{n:03}", Fraction(n, 1000))])
    (a, u), (b, v) = (random_formula(rng, rng.randrange(depth)) for _ in range(2))
    forms = [(f"({a} + {b})", u + v), (f"({a}-{b})", u - v), (f"({a}*-{b})", -u * v), (f"({a}^2)", u**2)]
    return rng.choice(forms + [(f"({a} / {b})", u / (v or 1))] * bool(v))


def test_random_formulas_agree_with_fractions_and_read_back():
    rng = random.Random(1)
    for _ in range(200):
        formula, expected = random_formula(rng, 5)
        value = parse(formula, {"x": {}})
        assert number(value, {x: fmpq(3, 7)}) == fmpq(*expected.as_integer_ratio()), formula
        assert parse(text(value)) == value


@pytest.mark.parametrize(
    "expression",
    [
        sympy.Rational(7**20_000, 3**30_000),
        sympy.exp(x) / (sympy.exp(x) + sympy.exp(-y / 2)),
        sympy.E + sympy.pi * sympy.log(6) - 2 ** sympy.Rational(2, 3),
        sympy.Symbol("lambda") * sympy.Symbol("theta[s, left]") / (1 - sympy.Symbol("θ")),
        sympy.CRootOf(x**5 - x - 1, 0) * y + 1,
        sympy.expand((1 + x + y) ** 30),
    ],
    ids=lambda _: "",
)
def test_what_is_printed_reads_back(expression):
    assert parse(text(number(expression))) == number(expression)


def test_a_divisor_is_recorded_before_it_cancels():
    with ledger.recording() as recorded:
        assert parse("(x - 1)/(x - 1)") == 1
    [condition] = recorded.conditions
    assert (condition.subs(x, 1), condition.subs(x, 2)) == (False, True)


def test_only_declared_symbols_may_appear():
    assert parse("pi", {"pi": {}}) == number(sympy.Symbol("pi"))
    with pytest.raises(InputError, match='no symbol "y"'):
        parse("x + y", {"x": {}})


@pytest.mark.parametrize(
    "formula",
    ["", "1 +", "(1", "1)", "2x", "1 2", "1,5", "1/0", "0**-1", "nan", "-inf", "x²", "½", "sqrt(-1)", "log(0)",
     "x.real", "__import__('os')", "abs(1)", "2**x", "CRootOf(z**2 + 1, 0)", "CRootOf(2, 0)"],
)  # fmt: skip
def test_what_is_no_real_formula_is_refused(formula):
    with pytest.raises(InputError):
        parse(formula)


@pytest.mark.parametrize(
    "formula",
    [
        "9**9**9**9",
        "1e999999999",
        "*".join(["9**30000"] * 100),
        "*".join(f"(x{i} + 1)" for i in range(40)),
        "+".join(f"1/(x{i} + 1)" for i in range(40)),
        "(x + 1)**100000",
        "(x**999 - 1)*(y**999 - 1)*(z**999 - 1)/((x - 1)*(y - 1)*(z - 1))",
        "1/(2**(1/64) + 3**(1/64))",
        "sqrt(99991)**99999",
        "CRootOf(z**3 - z - 1, 0)**99999",
        "exp(100000) + exp(1/99991)",
        "exp(99999999*log(2))",
        "(" * 10_000,
    ],
    ids=lambda formula: formula[:20],
)
def test_a_formula_that_would_blow_up_is_refused(formula):
    with pytest.raises(InputError, match=r"too large|nested more"):
        parse(formula)


def test_any_string_of_tokens_gives_a_number_or_a_message():
    rng, tokens = random.Random(2), [*"0129+-*/^()%.,ex [", "**", "sqrt(", "exp(", "log(", "CRootOf("]
    read = 0
    for _ in range(5000):
        try:
            value = parse("".join(rng.choices(tokens, k=rng.randint(1, 7))))
        except VerifyError:
            continue
        assert parse(text(value)) == value
        read += 1
    assert read > 100


def test_rationals_are_read_without_sympy():
    code = "import sys; from verify.exact.formula import parse; print(parse('(1 - 10%)**-2'), 'sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "100/81 False\n"
