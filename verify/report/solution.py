"""A solved model, as a table for the terminal and as JSON."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import zip_longest
from typing import Any

from verify.errors import VerifyError
from verify.exact import ledger
from verify.exact.brief import ROUNDED, brief, decimal
from verify.exact.numbers import ONE, ZERO, Number, text
from verify.exact.scaled import Lowest, Scaled, mean, unscaled
from verify.formats.contents import ModelFile
from verify.formats.names import labels, printable
from verify.model.chain import Chain
from verify.model.model import Model
from verify.planning import optimal
from verify.planning.evaluation import Evaluation
from verify.report.columns import aligned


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
    objective = mean(optimum.values, model.start) if model.start else None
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
        "values": dict(zip(states, _texts(optimum.values))),
        "greedy": {state: list(map(action, choices)) for state, choices in zip(states, optimum.greedy) if choices},
        "policy": dict(zip(states, map(action, optimum.policy))),
        "conditions": result.conditions,
        "changes": result.changes,
    }
    if followed:
        document["file_policy"] = {
            "horizon": followed.horizon,
            "J": None if followed.objective is None else text(followed.objective),
            "values": None if followed.values is None else dict(zip(states, _texts(followed.values))),
            "gradient": followed.gradient and {name: text(slope) for name, slope in followed.gradient.items()},
            "notes": followed.notes,
        }
    lines = (f'  "{key}": {json.dumps(value)}' for key, value in document.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _texts(values: Sequence[Number]) -> list[str]:
    entries = map(values.lowest, range(len(values))) if isinstance(values, Scaled) else values
    below = cache(lambda q: "" if q == 1 else f"/{q}")
    return [f"{x.p}{below(x.q)}" if isinstance(x, Lowest) else text(x) for x in entries]


def as_text(result: Solved) -> str:
    law, optimum, followed = result.model.law, result.optimum, result.followed
    rounded = False

    def shown(top: Number, bottom: Number = ONE) -> str:
        nonlocal rounded
        cell = brief(top, bottom)
        rounded |= cell.startswith(ROUNDED)
        return cell

    states, spelt = list(labels(law.states).values()), labels(law.actions)
    tops, bottom = unscaled(optimum.values)
    cells = [shown(top, bottom) for top in tops]
    policy = [spelt[law.actions[c]] for c in optimum.policy] + ["(end)"] * (len(states) - law.acting)
    ties = [", ".join(spelt[law.actions[c]] for c in row if c != k) for row, k in zip(optimum.greedy, optimum.policy)]
    columns = {"state": states, "optimal value": cells}
    if not result.model.symbols and any("/" in cell for cell in cells):
        columns["about"] = [decimal(top, bottom) for top in tops]
    columns |= {"policy": policy, "ties with" * any(ties): ties}
    table = [list(columns), *zip_longest(*columns.values(), fillvalue="")]
    count = f"{len(states):,} state{'s' * (len(states) > 1)}"
    lines = [f"{printable(result.name)}: {count}, gamma = {shown(result.model.gamma)}", "", *aligned(table)]
    if result.objective is not None:
        lines += ["", f"Optimal value from the start: {shown(result.objective)}"]
    if followed:
        steps = (
            "" if followed.horizon is None else f", stopped at the horizon {followed.horizon} (the optimum has none)"
        )
        tops, bottom = unscaled(followed.values or ())
        rows = [(f"V({state})", shown(top, bottom)) for state, top in zip(states, tops)]
        rows += [] if followed.objective is None else [("J", shown(followed.objective))]
        rows += [(f"dJ/d{name}", shown(slope)) for name, slope in (followed.gradient or {}).items()]
        lines += ["", f"Under the file's policy{steps}:", *(f"  {line}" for line in aligned(rows) + followed.notes)]
    if result.conditions:
        lines += ["", f"Where {', '.join(result.conditions)}."]
    if rounded:
        lines += ["", f"{ROUNDED} marks a rounded value. --json gives every value exactly."]
    return "\n".join(lines) + "\n"
