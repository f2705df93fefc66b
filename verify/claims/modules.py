"""Loading a theorem module by its path. This runs the user's code, so only workers do it."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from types import ModuleType

from verify.api.mdp import MDP
from verify.api.process import Process
from verify.claims.branching import is_trusted
from verify.claims.instance import Instance, tabular
from verify.claims.panel import panel
from verify.claims.theorem import REGISTRY, Claim, Claims, Example, Theorem
from verify.exact import ledger


@dataclass(frozen=True)
class Source:
    """A module's text travels with each task, so that a worker on another machine checks the same claims."""

    path: Path
    code: bytes

    @classmethod
    def read(cls, path: Path) -> Source:
        return cls(path, path.read_bytes())


class Module:
    def __init__(self, source: Source) -> None:
        self.path = source.path
        self.namespace = ModuleType(f"theorems_{len(sys.modules)}_{source.path.stem}")
        self.namespace.__file__ = str(source.path)
        sys.modules[self.namespace.__name__] = self.namespace
        # Last, so that a theorem named like a library does not shadow it.
        sys.path.append(str(source.path.parent))
        before = set(sys.modules)
        try:
            with ledger.recording(apart=True):
                exec(compile(source.code, source.path, "exec", dont_inherit=True), vars(self.namespace))
        finally:
            sys.path.remove(str(source.path.parent))
            # Another folder may have a neighbour of the same name.
            for name in sys.modules.keys() - before:
                if Path(getattr(sys.modules[name], "__file__", None) or "").parent == source.path.parent:
                    del sys.modules[name]
        self.theorems: list[Claims] = getattr(self.namespace, REGISTRY, [])
        self.claims: list[tuple[Claims, Claim]] = [(owner, claim) for owner in self.theorems for claim in owner.claims]
        caches = _caches(self.namespace)
        for _, claim in self.claims:
            claim.caches = caches
        self.doc = inspect.cleandoc(self.namespace.__doc__ or "")

    @cached_property
    def instances(self) -> dict[Claims, list[Instance]]:
        """For each Theorem or Example, the smallest first. Within the module, a name means one instance."""
        variables = {id(value): name for name, value in reversed(vars(self.namespace).items())}
        taken: dict[str, object] = {}

        def named(name: str, subject: MDP | Process, fallback: str) -> str:
            name = stem = name or variables.get(id(subject), fallback)
            while taken.setdefault(name, subject) is not subject:
                name = f"{stem} {len(taken) + 1}"
            return name

        found: dict[Claims, list[Instance]] = {}
        for owner in self.theorems:
            if isinstance(owner, Example):
                found[owner] = [Instance(named("", owner.subject, "the example"), owner.subject)]
            elif isinstance(owner, Theorem):
                found[owner] = [Instance(named(name, m, "instance"), as_process(m)) for name, m in owner.instances]
        for owner, own in found.items():
            if isinstance(owner, Theorem):
                own += [Instance(f"built-in {i.name}", i.subject) if i.name in taken else i for i in panel()]
                own.sort(key=lambda instance: instance.size)
        return found


def _caches(module: ModuleType) -> list[Callable[[], None]]:
    """How to empty its cached functions, and the dicts that it leaves empty for its claims to fill."""
    values = [value for name, value in vars(module).items() if not name.startswith("__")]
    cached = (value for value in values if isinstance(value, type(load)) and not is_trusted(value.__module__))
    return [value.cache_clear for value in cached] + [v.clear for v in values if isinstance(v, dict) and not v]


def as_process(subject: MDP | Process) -> Process:
    """A model that comes without a policy gets a tabular one."""
    if isinstance(subject, Process):
        return subject
    return subject.under() if subject.policy is not None else tabular(subject, subject.horizon)


@cache
def load(source: Source) -> Module:
    return Module(source)
