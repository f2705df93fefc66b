"""A Gymnasium task, from its transition table `P[state][action] = [(probability, next state, reward, terminated)]`.

Gymnasium ends an episode on a transition, and a law ends it in a state. A state is terminal if all that it can do is
end at once for nothing, as a hole in FrozenLake. Any other ending transition leads to one added state, "end". So each
state keeps its name and has the value that the table gives it.
"""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from verify.errors import InputError
from verify.formats.cells import Cells
from verify.formats.contents import ModelFile, Settings, about, assemble
from verify.formats.names import Names
from verify.model.build import COLUMNS


def make(task: str, options: Iterable[str], settings: Settings) -> ModelFile:
    """The registered task with these `name=value` arguments."""
    try:
        import gymnasium
    except ImportError:
        raise InputError(f"gym:{task} needs Gymnasium. Install it with: pip install gymnasium") from None
    with about(f"gym:{task}"):
        arguments = dict(map(_argument, options))
        try:
            with warnings.catch_warnings(action="ignore"):
                env = gymnasium.make(task, **arguments)
        except Exception as error:
            # The task's own constructor may raise anything.
            raise InputError(f"Gymnasium could not make this task. {type(error).__name__}: {error}") from None
    try:
        with about(f"gym:{task}"):
            _check_switches(env, arguments)
        return read(env, settings)
    finally:
        env.close()


def _argument(option: str) -> tuple[str, Any]:
    name, equals, text = (part.strip() for part in option.partition("="))
    if not name or not equals:
        raise InputError(f'the option "{option}" is not of the form name=value.')
    try:
        if fraction := text.count("/") == 1 and [float(part) for part in text.split("/")]:
            return name, fraction[0] / fraction[1]
        return name, ast.literal_eval({"true": "True", "false": "False"}.get(text.lower(), text))
    except (ValueError, SyntaxError, TypeError, ArithmeticError, RecursionError, MemoryError):
        return name, text


def _check_switches(env: Any, arguments: Mapping[str, Any]) -> None:
    """Python takes any text for true, "no" included."""
    from inspect import signature

    for name, parameter in signature(type(env.unwrapped)).parameters.items():
        if isinstance(parameter.default, bool) and isinstance(arguments.get(name), str):
            raise InputError(f'the option {name} is true or false, not "{arguments[name]}".')


def read(env: Any, settings: Settings) -> ModelFile:
    """From an environment, or from a bare table."""
    core = getattr(env, "unwrapped", env)
    name = f"gym:{core.spec.id}" if getattr(core, "spec", None) else "the environment"
    with about(name):
        _check_table_is_whole(env, core)
        entries = _entries(core if isinstance(core, Mapping) else getattr(core, "P", None))
        acting = {s for s, _, t, r, p, over in entries if (t, r, p, over) != (s, 0, 1, True)}
        ends = dict.fromkeys(s for s, *_ in entries if s not in acting)
        states = {entry[0] for entry in entries}
        end = "end"
        while end in states:
            end += "_"
        rows = [(s, a, end if over and t not in ends else t, r, p) for s, a, t, r, p, over in entries if s in acting]
        columns = list(zip(*rows)) or [()] * len(COLUMNS)
        if end in columns[2]:
            ends[end] = None
        cells = Cells(settings.rounding)
        law = cells.law(columns, [*ends, *settings.ends(Names("state", states, ends))])
        if settings.start is None and (masses := getattr(core, "initial_state_distrib", None)) is not None:
            settings = replace(settings, start={s: mass for s, mass in enumerate(masses) if mass})
        return assemble(name, law, cells, settings)


def _check_table_is_whole(env: Any, core: Any) -> None:
    if getattr(core, "fickle_passenger", False):
        raise InputError("a fickle passenger changes the task in a way that its transition table leaves out.")
    while env is not core:
        if any(base.__name__ in ("RewardWrapper", "ActionWrapper", "NormalizeReward") for base in type(env).__mro__):
            raise InputError(
                f"the wrapper {type(env).__name__} changes rewards or actions, and the transition table does not show "
                "that. For the task without it, pass env.unwrapped."
            )
        env = getattr(env, "env", core)


def _entries(table: Any) -> list[tuple[Any, Any, Any, Any, Any, bool]]:
    if not isinstance(table, Mapping | list):
        raise InputError("it has no transition table P. FrozenLake, CliffWalking and Taxi have one.")
    try:
        choices = [(_native(s), _native(a), listed) for s, actions in _items(table) for a, listed in _items(actions)]
        empty = [(s, a) for s, a, listed in choices if not len(listed)]
        entries = [
            (s, a, _native(t), _native(r), _native(p), bool(over))
            for s, a, listed in choices
            for p, t, r, over in listed
        ]
    except (TypeError, ValueError):
        raise InputError(
            "P[state][action] must list tuples of (probability, next state, reward, terminated)."
        ) from None
    if empty:
        raise InputError(f"the table gives {empty[0]} no outcome. To leave an action out, remove its key.")
    return entries


def _items(table: Any) -> Iterable[tuple[Any, Any]]:
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def _native(value: Any) -> Any:
    return value.item() if hasattr(value, "dtype") else value
