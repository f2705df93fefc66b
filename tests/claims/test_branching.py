from collections import Counter, namedtuple
from functools import cache, partial
from operator import attrgetter

import pytest

from verify import equal, for_all, terminates
from verify.claims.branching import may_branch, toolkit_used


def is_half(value):
    return value * 2 == 1


class Base:
    @staticmethod
    def static(value):
        return is_half(value)


class Derived(Base):
    pass


class Holder:
    @property
    def test(self):
        return is_half


holder, cached, bound = Holder(), cache(is_half), partial(is_half)
boxed, bagged = namedtuple("Box", "test")(is_half), {is_half}


@pytest.mark.parametrize(
    "statement",
    [
        lambda m: equal(int(Derived.static(m.J)), 0),
        lambda m: equal(int(holder.test(m.J)), 0),
        lambda m: equal(int(cached(m.J)), 0),
        lambda m: equal(int(bound(m.J)), 0),
        lambda m: equal(int(boxed.test(m.J)), 0),
        lambda m: equal([int(test(m.J)) for test in bagged], 0),
        lambda m: equal(len({m.J, m.gamma}), 2),
        lambda m: equal(len({m.values[s] for s in m.values}), 2),
        lambda m: equal(len(Counter([m.J, m.gamma])), 2),
        lambda m: equal({m.J: 1, 0: 2}[m.J], 1),
        lambda m: equal(({m.J: 1} | {0: 2})[m.J], 1),
        lambda m: equal({0: 1}.get(m.J, 0), 0),
        lambda m: equal(attrgetter("J")(m), 0),
    ],
)
def test_code_that_can_tell_values_apart_is_seen_to_branch(statement):
    assert may_branch(statement)


def test_plain_code_is_not():
    assert not may_branch(lambda m: for_all(m.values, lambda s: equal(sum(2 * v for v in [m.values[s]]), m.J)))


def test_a_hypothesis_that_a_claim_calls_counts_as_used():
    assert "Hypothesis" in toolkit_used(lambda m: equal(int(terminates(m)), 1))
