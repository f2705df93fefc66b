"""Where a model comes from: a file or a Gymnasium task, with the options that complete it."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from verify.errors import InputError
from verify.formats.contents import ModelFile, Settings, Typed
from verify.formats.files import read_text, replace_file
from verify.model.model import Model
from verify.model.policy import PolicyTable

__all__ = ["ModelFile", "ModelSource", "is_model", "load", "save"]

SUFFIXES = (".toml", ".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class ModelSource:
    """As typed on a command line, so that it can be sent to a worker and printed again."""

    location: str
    gamma: str | None = None
    start: str | None = None
    terminal: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    rounding: int | None = None

    def read(self) -> ModelFile:
        start = None if self.start is None else Typed(self.start)
        settings = Settings(self.gamma, start, tuple(map(Typed, self.terminal)), self.rounding)
        return load(self.location, settings, self.options)

    def arguments(self) -> list[str]:
        """The words that name this model on a command line, the location first."""
        pairs = [
            ("--gamma", self.gamma),
            ("--start", self.start),
            *(("--terminal", state) for state in self.terminal),
            *(("--option", option) for option in self.options),
            ("--round", self.rounding),
        ]
        return [self.location, *(word for flag, value in pairs if value is not None for word in (flag, str(value)))]


def load(location: str | os.PathLike[str], settings: Settings, options: tuple[str, ...] = ()) -> ModelFile:
    name = os.fspath(location)
    if name.startswith("gym:"):
        from verify.formats import gym

        return gym.make(name.removeprefix("gym:"), options, settings)
    if options:
        raise InputError(f"--option is for gym:ID, and {name} is a file.")
    if _is_toml(name):
        from verify.formats import toml

        return toml.loads(read_text(name), name, settings)
    from verify.formats import csv

    return csv.loads(read_text(name), name, settings)


def save(path: str | os.PathLike[str], model: Model, policy: PolicyTable | None, horizon: int | None) -> None:
    from verify.formats import csv, toml

    if _is_toml(os.fspath(path)):
        replace_file(path, toml.dumps(model, policy, horizon))
    else:
        replace_file(path, csv.dumps(model.law, "\t" if Path(path).suffix.lower() == ".tsv" else ","))


def is_model(location: str) -> bool:
    return location.startswith("gym:") or Path(location).suffix.lower() in SUFFIXES


def _is_toml(name: str) -> bool:
    suffix = Path(name).suffix.lower()
    if suffix not in SUFFIXES:
        hint = ' Save the sheet as "CSV UTF-8".' * (suffix in (".xlsx", ".xls", ".ods", ".numbers"))
        hint += f" Did you mean gym:{name}?" * (not suffix and "-v" in name)
        raise InputError(f"{name}: a model is a .toml or .csv file, or gym:ID.{hint}")
    return suffix == ".toml"
