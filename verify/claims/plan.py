"""How far a search goes. The command line reads its defaults here, so this imports nothing heavy."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Plan:
    states: int = 2
    actions: int = 2
    models: int = 2000
    """How many small models to go through, in order of size."""
    random: int = 100
    """How many random ones follow, with up to two more states and one more action."""
    seed: int = 0
    budget: float = 120
    """Seconds for each claim, after which the search reports what it has covered."""
    save: Path | None = None
