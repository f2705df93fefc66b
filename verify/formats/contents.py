"""What a reader returns, and the settings that the caller lays over it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from verify.errors import InputError, VerifyError
from verify.exact import ledger
from verify.exact.numbers import ONE, ZERO, Number
from verify.formats.cells import Cells
from verify.formats.names import Names
from verify.model.build import columns_of
from verify.model.law import Law, Name
from verify.model.model import Model, build_model
from verify.model.policy import PolicyTable


@dataclass(frozen=True, eq=False)
class ModelFile:
    name: str
    law: Law
    gamma: Number | None = None
    start: dict[Name, Number] | None = None
    policy: PolicyTable | None = None
    horizon: int | None = None
    changes: tuple[str, ...] = ()
    """Sentences on the floats that were read as nearby numbers, and on rounding."""

    def model(self) -> Model:
        if self.gamma is None:
            raise InputError(f"{self.name} gives no discount. Add --gamma 9/10, or gamma= in Python.")
        return self.discounted(self.gamma)

    def discounted(self, default: Number) -> Model:
        """The model, with this gamma if the file gives none."""
        return build_model(self.law, default if self.gamma is None else self.gamma, self.start)

    def start_states(self) -> dict[int, Number]:
        """The positive start masses, by state number."""
        return {self.law.index(state): mass for state, mass in (self.start or {}).items() if mass}


class Typed(str):
    """Text from the command line, which may list several states."""


@dataclass(frozen=True)
class Settings:
    """A gamma or a start replaces the source's own, and terminal states add to its own."""

    gamma: Any = None
    start: Any = None
    terminal: Any = ()
    rounding: int | None = None

    def ends(self, states: Names) -> list[Name]:
        single = isinstance(self.terminal, str) or not isinstance(self.terminal, Iterable)
        given = [self.terminal] if single else self.terminal
        with about("terminal"):
            return [_state(part, states) for entry in given for part in _listed(entry, states)]

    def start_masses(self, states: Names) -> dict[Name, Any]:
        start = self.start
        if isinstance(start, Typed) and start not in states and "=" in start:
            pairs = [part.rpartition("=") for part in start.split(",")]
            start = {Typed(state.strip()): mass for state, _, mass in pairs}
        masses = start if isinstance(start, Mapping) else {_state(start, states): ONE}
        return {_state(state, states): mass for state, mass in masses.items()}


def _listed(entry: Any, states: Names) -> list[Any]:
    if isinstance(entry, Typed) and entry not in states:
        return [Typed(part.strip()) for part in entry.split(",")]
    return [entry]


def _state(given: Any, states: Names) -> Name:
    return states.key(str(given)) if isinstance(given, Typed) else states.value(given)


@contextmanager
def about(place: str) -> Iterator[None]:
    """Put the place in front of any error."""
    try:
        yield
    except VerifyError as error:
        raise InputError(f"{place}: {error}") from None


def assemble(name: str, law: Law, cells: Cells, settings: Settings) -> ModelFile:
    """The law with a checked gamma and start."""
    gamma = start = None
    with ledger.recording(law.conditions, apart=True) as recorded:
        if settings.gamma is not None:
            with about("gamma"):
                gamma = cells.number(settings.gamma)
        if settings.start is not None:
            with about("start"):
                masses = settings.start_masses(Names("state", law.states))
                start = dict(zip(masses, cells.distribution(masses.values())))
    if len(recorded.conditions) > len(law.conditions):
        law = replace(law, conditions=tuple(recorded.conditions))
    file = ModelFile(name, law, gamma, start, changes=cells.changes)
    file.discounted(ZERO)  # Refuses a gamma or a start that no model can have.
    return file


def from_rows(rows: Iterable[Sequence[Any]], settings: Settings) -> ModelFile:
    cells = Cells(settings.rounding)
    return assemble("the model", cells.law(columns_of(rows), settings.terminal), cells, settings)
