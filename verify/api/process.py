"""The public process: an MDP under a policy."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import sympy
from sympy.logic.boolalg import Boolean

from verify.api import unknowns
from verify.api.policy import Policy
from verify.api.states import backed_up, by_choice, by_state
from verify.api.vector import Vector, scalar
from verify.api.working import Source
from verify.errors import InputError
from verify.exact import ledger
from verify.exact.numbers import ZERO, Number, to_sympy
from verify.model.chain import Chain
from verify.model.law import Name, quoted
from verify.model.policy import read_point
from verify.planning.bellman import policy_backup
from verify.planning.evaluation import Evaluation

if TYPE_CHECKING:
    from verify.api.envelope import Envelope
    from verify.api.estimators import Estimators
    from verify.api.mdp import MDP
    from verify.api.trajectory import Trajectory
    from verify.notation import Table


class Process:
    """What `mdp.under(policy)` returns. Every result is exact, and holds wherever `conditions` do."""

    def __init__(self, mdp: MDP, policy: Policy, horizon: int | None = None) -> None:
        self._family, self.policy, self.horizon = mdp, policy, horizon
        self._chain = Chain(mdp._model, policy._table, horizon)
        self._memo = ledger.Memo(self._chain.conditions)

    @cached_property
    def mdp(self) -> MDP:
        """The model, at the policy's point."""
        return self._family._of(self._chain.model)

    @property
    def gamma(self) -> sympy.Expr:
        return to_sympy(self._chain.gamma)

    @property
    def parameters(self) -> tuple[sympy.Symbol, ...]:
        return self._chain.parameters

    @property
    def conditions(self) -> tuple[Boolean, ...]:
        """What the symbolic results computed so far assume, as SymPy relations."""
        return tuple(self._memo.conditions)

    def at(self, point: Mapping[Any, Any]) -> Process:
        """The process solved again with values for some symbols. The point need not meet `conditions`."""
        chain = self._chain
        known = chain.symbols | chain.family.symbols | set(chain.parameters)
        return Process(self._family, Policy(chain.policy.at(read_point(point, known))), self.horizon)

    def under(self, policy: Policy | Mapping[Any, Any]) -> Process:
        """The same model and horizon under another policy."""
        return self.mdp.under(policy, self.horizon)

    @property
    def J(self) -> sympy.Expr:
        """The expected discounted return from the start, from the Bellman equation."""
        return scalar(self._memo("J", self._evaluation.objective), Source("J"))

    @property
    def values(self) -> Vector:
        """V, by state. Under a horizon, at time 0."""
        return self._vector("V", by_state, self._evaluation.values)

    @property
    def action_values(self) -> Vector:
        """Q, by (state, action). Under a horizon, at time 0."""
        return self._vector("Q", by_choice, self._evaluation.action_values)

    @property
    def advantages(self) -> Vector:
        """Q - V, by (state, action)."""
        return self._vector("advantage", by_choice, self._evaluation.advantages)

    @property
    def occupancy(self) -> Vector:
        """The sum over t < T of gamma^t P(S_t = s), by state."""
        return self._vector("occupancy", by_state, self._evaluation.occupancy)

    @property
    def gradient(self) -> Vector:
        """The gradient of J, by parameter, from differentiating the Bellman equation."""
        source = Source("gradient of J")
        return self._memo("gradient", lambda: self._by_parameter(self._evaluation.gradient(), source))

    def probability(self, state: Name, action: Name) -> sympy.Expr:
        """pi(action | state), at the point."""
        return to_sympy(self._chain.probability[self._choice(state, action)])

    def score(self, state: Name, action: Name) -> Vector:
        """The gradient of log pi(action | state), by parameter."""
        c, chain = self._choice(state, action), self._chain
        if not chain.probability[c]:
            raise InputError(f"({quoted(state)}, {quoted(action)}) has no score, since the policy never takes it.")
        score = {symbol: slope / chain.probability[c] for symbol, slope in chain.slopes[c].items()}
        with ledger.recording(chain.conditions):
            return self._by_parameter(score, Source(f"psi({state}, {action})"))

    def bellman(self, v: Mapping[Any, Any]) -> Vector:
        """The policy's Bellman operator, applied to v."""
        chain, law = self._chain, self._chain.model.law
        with ledger.recording(chain.conditions):
            return by_state(law, backed_up(law, v, partial(policy_backup, chain)), Source("T_pi v"))

    def expect(self, estimator: Any, ended: bool = False, episodes: int = 1) -> Any:
        """The mean of an expression in `verify.notation`, or of a Python function of a trajectory.

        The result is a SymPy expression, `oo`, or a Vector if the estimator is one. With `ended`, an episode that never
        ends counts as 0. With several `episodes`, a function is given a list of that many independent trajectories, and
        an expression is averaged over them.
        """
        return self._estimators.moment("E", estimator, ended, episodes)

    def variance(self, estimator: Any, ended: bool = False, episodes: int = 1) -> Any:
        """The variance of what `expect` takes the mean of. That of a vector is per coordinate."""
        return self._estimators.moment("Var", estimator, ended, episodes)

    def trajectories(self, max_length: int | None = None) -> Iterator[Trajectory]:
        """Those that end, one at a time. A process with cycles needs a `max_length`."""
        return self._estimators.trajectories(max_length)

    def mass_beyond(self, max_length: int) -> sympy.Expr:
        """The mass that `trajectories(max_length)` leaves out: longer episodes, and those that never end."""
        return self._estimators.mass_beyond(max_length)

    def shortest_trajectories(self, count: int) -> list[Trajectory]:
        """Up to `count` of those that end, the shortest first. It is quick on any process."""
        return self._estimators.shortest(count)

    def any_function(self, name: str = "b", ends: Any = None, *, actions: bool = False) -> Table:
        """A table with a fresh symbol for each state, or each (state, action). `ends` fixes its value at the end."""
        return unknowns.any_function(self._chain, name, ends, actions)

    def any_policy(self, name: str = "mu") -> Policy:
        """A second policy that takes every action, with fresh symbols for its probabilities."""
        return unknowns.any_policy(self._chain, name)

    def ratio(self, target: Policy | Mapping[Any, Any]) -> Table:
        """The importance ratios target / behaviour by (state, action), where this process is the behaviour."""
        return unknowns.ratio(self._chain, target)

    def envelope(self, radius: Any = None) -> Envelope:
        """A certified, summable bound that lets the gradient pass through the sum over trajectories."""
        from verify.api.envelope import Envelope

        return Envelope(self, radius)

    @cached_property
    def _estimators(self) -> Estimators:
        from verify.api.estimators import Estimators

        return Estimators(self)

    @cached_property
    def _evaluation(self) -> Evaluation:
        return Evaluation(self._chain)

    def _choice(self, state: Name, action: Name) -> int:
        if isinstance(state, sympy.Indexed):
            raise InputError(f"this takes one state and action, not {state}. In an estimator, use psi[t] or a table.")
        law = self._chain.model.law
        return law.choice(law.index(state), action)

    def _vector(self, name: str, keyed: Callable[..., Vector], compute: Callable[[], Any]) -> Vector:
        return self._memo(name, lambda: keyed(self._chain.model.law, compute(), Source(name)))

    def _by_parameter(self, values: Mapping[sympy.Symbol, Number], source: Source) -> Vector:
        return Vector(dict.fromkeys(self.parameters), lambda parameter: values.get(parameter, ZERO), source)

    def _repr_svg_(self) -> str:
        return self.mdp._repr_svg_()

    def __repr__(self) -> str:
        return f"<Process: {self.mdp!r} under a policy with {len(self.parameters)} parameters>"
