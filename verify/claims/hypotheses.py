"""Hypotheses: the only way to set an instance aside."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import prod
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from verify.api.mdp import MDP
from verify.api.process import Process
from verify.claims.instance import Instance, model_of
from verify.errors import InputError
from verify.exact import ledger, reals
from verify.exact.numbers import symbols_of
from verify.exact.signs import require
from verify.model.chain import Chain
from verify.planning.long_run import recurrent_classes

MOST_POLICIES = 256


@dataclass(frozen=True)
class Hypothesis:
    """A test of an instance, which returns a bool or a SymPy relation. Use it as a decorator.

    A relation that depends on the instance's symbols is assumed, and becomes one of the conditions in the scope.
    """

    test: Callable[[Any], Any]

    @property
    def name(self) -> str:
        return getattr(self.test, "__name__", "a hypothesis")

    def __call__(self, subject: MDP | Process) -> bool:
        """To test a second process inside a claim, or to build one hypothesis from others."""
        return self.admits(subject)

    def admits(self, subject: MDP | Process) -> bool:
        answer = self.test(subject)
        if isinstance(answer, bool):
            return answer
        if not isinstance(answer, Boolean) or answer.is_Symbol:
            raise InputError(f"the hypothesis {self.name} must return a bool or a SymPy relation, not {answer!r}.")
        if reals.find_point([*ledger.assumed(), answer]) is None:
            return False
        if answer.free_symbols:
            ledger.assume(answer)
        return True


def hypotheses(given: Any) -> tuple[Hypothesis, ...]:
    """From one hypothesis or several. A plain function is a hypothesis."""
    found = []
    for item in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        if not (isinstance(item, Hypothesis) or (callable(item) and not isinstance(item, sympy.Basic))):
            raise InputError(
                f"{item!r} is not a hypothesis. Use one such as terminates, or a function of the instance."
            )
        found.append(item if isinstance(item, Hypothesis) else Hypothesis(item))
    return tuple(found)


def chain_of(subject: MDP | Process) -> Chain:
    if not isinstance(subject, Process):
        raise InputError("this hypothesis is about a process: put the model under a policy.")
    return subject._chain


@Hypothesis
def terminates(m: Process) -> bool:
    """An episode ends with probability 1."""
    return chain_of(m).terminates


@Hypothesis
def discounted(m: MDP | Process) -> bool:
    """gamma < 1."""
    return require(1 - model_of(m).gamma, ">")


@Hypothesis
def acyclic(m: Process) -> bool:
    """There are finitely many trajectories."""
    return chain_of(m).is_finite


@Hypothesis
def numeric(m: MDP | Process) -> bool:
    """No symbol is left free, so that values can be ranked."""
    return not Instance("", m).symbols


@Hypothesis
def differentiable(m: Process) -> bool:
    """The policy has the same support all around its point, so that scores exist."""
    policy = chain_of(m).policy
    return all(
        policy.probabilities[state][action] or not symbols_of([probability])
        for state, row in policy.family.items()
        for action, probability in row.items()
    )


@Hypothesis
def full_support(m: Process) -> bool:
    """The policy gives every action a positive probability."""
    return all(chain_of(m).probability)


@Hypothesis
def no_horizon(m: MDP | Process) -> bool:
    """No time limit cuts an episode short, so that values depend on the state alone."""
    return m.horizon is None


@Hypothesis
def continuing(m: MDP | Process) -> bool:
    """There is no terminal state and no horizon."""
    return m.horizon is None and not model_of(m).law.terminal()


@Hypothesis
def unichain(m: Process) -> bool:
    """The policy has one recurrent class. A terminal state is such a class."""
    return chain_of(m).horizon is None and len(recurrent_classes(chain_of(m))) == 1


@Hypothesis
def few_policies(m: MDP | Process) -> bool:
    """There are at most 256 deterministic policies, so that a claim can go through them all."""
    law = model_of(m).law
    return prod(len(law.choices(s)) for s in range(law.acting)) <= MOST_POLICIES
