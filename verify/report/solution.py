"""A solved model, as a table for the terminal and as JSON."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from flint import fmpq

from verify.errors import VerifyError
from verify.exact import ledger, signs
from verify.exact.numbers import ZERO, Number, text
from verify.formats.contents import ModelFile
from verify.formats.names import labels, printable
from verify.model.chain import Chain
from verify.model.model import Model
from verify.planning import optimal
from verify.planning.evaluation import Evaluation
from verify.report.columns import aligned

MOST_EXACT, DIGITS = 24, 10
"""A constant of more characters than the first is shown to as many digits as the second."""
ROUNDED = "~"


@dataclass
class Followed:
    """The results of a file's own policy. What does not exist is None, with the reason in `notes`."""

    horizon: int | None
    values: Sequence[Number] | None = None
    objective: Number | None = None
    gradient: dict[str, Number] | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Solved:
    name: str
    model: Model
    optimum: optimal.Optimum
    objective: Number | None
    followed: Followed | None
    conditions: list[str]
    changes: tuple[str, ...]


def solved(file: ModelFile) -> Solved:
    family = file.model()
    chain = Chain(family, file.policy, file.horizon) if file.policy else None
    model = chain.model if chain else family
    with ledger.recording(model.conditions) as recorded:
        optimum = optimal.solve(model)
    objective = sum((mass * optimum.values[s] for s, mass in model.start.items()), ZERO) if model.start else None
    conditions, followed = dict(recorded.conditions), None
    if chain:
        with ledger.recording(chain.conditions) as recorded:
            followed = _followed(chain)
        conditions |= recorded.conditions
    return Solved(file.name, model, optimum, objective, followed, _written(list(conditions)), file.changes)


def _written(conditions: list[Any]) -> list[str]:
    if not conditions:
        return []
    from verify.exact.display import written

    return list(map(written, conditions))


def _followed(chain: Chain) -> Followed:
    evaluation, result = Evaluation(chain), Followed(chain.horizon)

    def attempt(compute: Callable[[], Any]) -> Any:
        try:
            return compute()
        except VerifyError as error:
            if str(error) not in result.notes:
                result.notes.append(str(error))
            return None

    result.values = attempt(evaluation.values)
    if chain.model.start:
        result.objective = attempt(evaluation.objective)
    if chain.parameters and (slopes := attempt(evaluation.gradient)) is not None:
        result.gradient = {symbol.name: slopes.get(symbol, ZERO) for symbol in chain.parameters}
    return result


def as_json(result: Solved) -> str:
    """Every number whole, as a string. An action is an integer if its name is one, and otherwise a string."""
    law, optimum, followed = result.model.law, result.optimum, result.followed
    states = list(labels(law.states).values())
    spelt = {name: name if type(name) is int else label for name, label in labels(law.actions).items()}
    action = list(map(spelt.__getitem__, law.actions)).__getitem__
    document: dict[str, Any] = {
        "format": 1,
        "gamma": text(result.model.gamma),
        "J": None if result.objective is None else text(result.objective),
        "values": dict(zip(states, map(text, optimum.values))),
        "greedy": {state: list(map(action, choices)) for state, choices in zip(states, optimum.greedy) if choices},
        "policy": dict(zip(states, map(action, optimum.policy))),
        "conditions": result.conditions,
        "changes": result.changes,
    }
    if followed:
        document["file_policy"] = {
            "horizon": followed.horizon,
            "J": None if followed.objective is None else text(followed.objective),
            "values": None if followed.values is None else dict(zip(states, map(text, followed.values))),
            "gradient": followed.gradient and {name: text(slope) for name, slope in followed.gradient.items()},
            "notes": followed.notes,
        }
    lines = (f'  "{key}": {json.dumps(value)}' for key, value in document.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def as_text(result: Solved) -> str:
    law, optimum, followed = result.model.law, result.optimum, result.followed
    rounded = False

    def shown(value: Number) -> str:
        nonlocal rounded
        brief = _brief(value)
        rounded |= brief.startswith(ROUNDED)
        return brief

    states, spelt = list(labels(law.states).values()), labels(law.actions)
    table = [("state", "optimal value", "policy", "ties with")]
    for s, state in enumerate(states):
        chosen = optimum.policy[s] if law.choices(s) else None
        ties = ", ".join(spelt[law.actions[c]] for c in optimum.greedy[s] if c != chosen)
        table.append((state, shown(optimum.values[s]), "(end)" if chosen is None else spelt[law.actions[chosen]], ties))
    if not any(row[3] for row in table[1:]):
        table[0] = (*table[0][:3], "")
    count = f"{len(states):,} state{'s' * (len(states) > 1)}"
    lines = [f"{printable(result.name)}: {count}, gamma = {shown(result.model.gamma)}", "", *aligned(table)]
    if result.objective is not None:
        lines += ["", f"Optimal value from the start: {shown(result.objective)}"]
    if followed:
        steps = (
            "" if followed.horizon is None else f", stopped at the horizon {followed.horizon} (the optimum has none)"
        )
        rows = [(f"V({state})", shown(value)) for state, value in zip(states, followed.values or ())]
        rows += [] if followed.objective is None else [("J", shown(followed.objective))]
        rows += [(f"dJ/d{name}", shown(slope)) for name, slope in (followed.gradient or {}).items()]
        lines += ["", f"Under the file's policy{steps}:", *(f"  {line}" for line in aligned(rows) + followed.notes)]
    if result.conditions:
        lines += ["", f"Where {', '.join(result.conditions)}."]
    if rounded:
        lines += ["", f"{ROUNDED} marks a rounded value. --json gives every value exactly."]
    return "\n".join(lines) + "\n"


def _brief(value: Number) -> str:
    if not isinstance(value, fmpq) or value.height_bits() <= 4 * MOST_EXACT:
        whole = text(value)
        if len(whole) <= MOST_EXACT or (not isinstance(value, fmpq) and value.symbols):
            return whole
    near = value if isinstance(value, fmpq) else signs.bounds(value, 96)[0]
    return f"{ROUNDED}{Decimal(signs.enclosure(near, 96).str(25, radius=False)):.{DIGITS}g}"
