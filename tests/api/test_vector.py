import path_oracle
import pytest
from sympy import Rational

from verify import InputError
from verify.notation import A, S, t

loop = path_oracle.loop()


def test_a_parameter_may_go_by_its_name():
    assert loop.gradient["x"] == Rational(16, 9)
    assert loop.gradient.get("y") is None


@pytest.mark.parametrize(
    "slip", [lambda: loop.values[S[t]], lambda: loop.advantages[S[t], A[t]], lambda: loop.score(S[t], A[t])]
)
def test_notation_in_place_of_a_state_points_to_tables(slip):
    with pytest.raises(InputError, match="table"):
        slip()


def test_a_combination_is_named_after_its_parts():
    phi = loop.any_function("phi")
    assert (2 * loop.values - (loop.values - phi)).source.label == "2 V - (V - phi)"
