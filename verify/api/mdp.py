"""The public MDP."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple, Self

import sympy

from verify.api import solution
from verify.api.policy import Policy
from verify.api.process import Process
from verify.api.vector import Vector
from verify.errors import InputError
from verify.exact.numbers import to_sympy
from verify.formats import diagram, source
from verify.formats.contents import ModelFile, Settings, from_rows
from verify.formats.files import replace_file
from verify.model.build import build_law
from verify.model.law import Name
from verify.model.model import Model, build_model
from verify.model.policy import read_point


class Row(NamedTuple):
    state: Name
    action: Name
    next_state: Name
    reward: sympy.Expr
    probability: sympy.Expr

    def __repr__(self) -> str:
        return repr(tuple(self))


class MDP:
    """A finite MDP, from rows of (state, action, next state, reward, probability): the joint law p(s', r | s, a).

    States and actions are any hashable values. Equal rows add up. `start` is a state or `{state: mass}`. Numbers are
    ints, Fractions, strings or SymPy expressions, and may hold symbols. A float stands for the short decimal or small
    fraction next to it. Any other is refused, unless `rounding` gives the digits to keep.
    """

    policy: Policy | None = None
    """The policy of the file that the model came from."""
    horizon: int | None = None
    """The horizon of that file."""
    changes: tuple[str, ...] = ()
    """Sentences on what loading, importing or rounding changed."""

    def __init__(
        self,
        rows: Iterable[Sequence[Any]],
        *,
        gamma: Any,
        start: Any = None,
        terminal: Any = (),
        rounding: int | None = None,
    ) -> None:
        if rounding is None:
            self._model = build_model(build_law(rows, terminal), gamma, start)
        else:
            file = from_rows(rows, Settings(gamma, start, terminal, rounding))
            self._model, self.changes = file.model(), file.changes

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        gamma: Any = None,
        start: Any = None,
        terminal: Any = (),
        rounding: int | None = None,
    ) -> Self:
        """From a .toml or .csv file, or `gym:ID`. `gamma` and `start` replace the file's; `terminal` adds to it."""
        return cls._read(source.load(path, Settings(gamma, start, terminal, rounding)))

    @classmethod
    def from_gymnasium(cls, env: Any, *, gamma: Any, start: Any = None, rounding: int | None = None) -> Self:
        """From an environment that has a transition table `P`, from such a table, or from a task's id."""
        from verify.formats import gym

        settings = Settings(gamma, start, (), rounding)
        return cls._read(
            gym.make(env.removeprefix("gym:"), (), settings) if isinstance(env, str) else gym.read(env, settings)
        )

    @classmethod
    def from_arrays(
        cls,
        transitions: Any,
        rewards: Any,
        *,
        gamma: Any,
        layout: str | None = None,
        s_indices: Any = None,
        a_indices: Any = None,
        start: Any = None,
        terminal: Any = (),
        rounding: int | None = None,
    ) -> Self:
        """From dense or sparse arrays. The shapes tell the `layout`, "pymdptoolbox" or "quantecon", unless there are
        as many actions as states. `start` may be a vector of masses."""
        from verify.formats import arrays

        settings = Settings(gamma, start, terminal, rounding)
        return cls._read(arrays.read(transitions, rewards, layout, (s_indices, a_indices), settings))

    @classmethod
    def _read(cls, file: ModelFile) -> Self:
        mdp = cls._of(file.model())
        mdp.policy, mdp.horizon, mdp.changes = Policy(file.policy) if file.policy else None, file.horizon, file.changes
        return mdp

    def save(
        self, path: str | os.PathLike[str], policy: Policy | Mapping[Any, Any] | None = None, horizon: int | None = None
    ) -> None:
        """To a .toml file, with a policy and a horizon if there are any, or the rows alone to a .csv file."""
        if (policy is not None or horizon is not None) and not os.fspath(path).lower().endswith(".toml"):
            raise InputError(f"{path} cannot hold a policy or a horizon. Save the model as a .toml file.")
        if policy is None and self.policy is None:
            source.save(path, self._model, None, self.horizon if horizon is None else horizon)
        else:
            process = self.under(policy, horizon)
            source.save(path, self._model, process.policy._table, process.horizon)

    def draw(self, path: str | os.PathLike[str]) -> None:
        """Write the diagram to a .svg, .png, .dot or .tex file."""
        replace_file(path, diagram.render(self._model.law, self._model.start, diagram.format_of(path)))

    def _repr_svg_(self) -> str:
        return diagram.render(self._model.law, self._model.start, "svg").decode()

    @classmethod
    def _of(cls, model: Model) -> Self:
        mdp = cls.__new__(cls)
        mdp._model = model
        return mdp

    @property
    def states(self) -> tuple[Name, ...]:
        """All of them, the terminal ones last."""
        return tuple(self._model.law.states)

    @property
    def terminal(self) -> frozenset[Name]:
        return frozenset(self._model.law.terminal())

    def actions(self, state: Name) -> tuple[Name, ...]:
        law = self._model.law
        return tuple(law.actions[c] for c in law.choices(law.index(state)))

    @property
    def rows(self) -> list[Row]:
        return [Row(s, a, t, to_sympy(r), to_sympy(p)) for s, a, t, r, p in self._model.law.named_rows()]

    @property
    def gamma(self) -> sympy.Expr:
        return to_sympy(self._model.gamma)

    @property
    def start(self) -> dict[Name, sympy.Expr]:
        """The start distribution. Empty if none was given."""
        return {state: to_sympy(mass) for state, mass in (self._model.named_start() or {}).items()}

    def at(self, point: Mapping[Any, Any]) -> MDP:
        """The model with values for some of its symbols."""
        return self._of(self._model.at(read_point(point, self._model.symbols)))

    def replace(self, *, rows: Iterable[Sequence[Any]] | None = None, gamma: Any = None, start: Any = None) -> MDP:
        """The same model with other rows, another discount or another start."""
        old = self._model
        law = old.law if rows is None else build_law(rows, old.law.terminal())
        mdp = self._of(
            build_model(law, old.gamma if gamma is None else gamma, old.named_start() if start is None else start)
        )
        mdp.policy, mdp.horizon = self.policy, self.horizon
        return mdp

    def under(self, policy: Policy | Mapping[Any, Any] | None = None, horizon: int | None = None) -> Process:
        """The process that follows this policy, for at most `horizon` steps. With no policy, that of the file."""
        if policy is None:
            if self.policy is None:
                raise InputError("this model has no policy of its own. Pass one, such as Policy.uniform(mdp).")
            policy, horizon = self.policy, self.horizon if horizon is None else horizon
        return Process(self, policy if isinstance(policy, Policy) else Policy(policy), horizon)

    def policies(self) -> Iterator[dict[Name, Name]]:
        """Every deterministic policy, as `{state: action}`."""
        choices = {state: actions for state in self.states if (actions := self.actions(state))}
        return (dict(zip(choices, chosen)) for chosen in product(*choices.values()))

    def action_values(self, v: Mapping[Any, Any]) -> Vector:
        """r(s, a) + gamma sum of P(s' | s, a) v(s'), keyed by (state, action)."""
        return solution.action_values(self._model, v)

    def bellman(self, v: Mapping[Any, Any]) -> Vector:
        """The Bellman optimality operator, applied to v. A maximum that depends on symbols stays a `Max`."""
        return solution.optimal_backup(self._model, v)

    def greedy(self, v: Mapping[Any, Any]) -> Mapping[Name, frozenset[Name]]:
        """For each state with actions, all those that maximise `action_values(v)`."""
        return solution.greedy(self._model, v)

    def policy_iteration(self, start: Mapping[Any, Name] | None = None, ties: str = "retain") -> solution.Run:
        """Exact policy iteration, to a stop or a proven cycle. `ties` is retain, switch, first or last."""
        return solution.policy_iteration(self._model, start, ties)

    def solve(self) -> solution.Solution:
        """The optimal values, each state's whole greedy set, and one optimal policy."""
        return solution.solve(self._model)

    def __repr__(self) -> str:
        law = self._model.law
        return f"<MDP: {len(law.states)} states, {len(law.targets)} rows, gamma = {self.gamma}>"
