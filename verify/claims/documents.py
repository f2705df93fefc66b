"""The labels of a source document: facts such as `[A2]` and `[F9]`, and steps such as `2.1`."""

import re

_LABEL = re.compile(r"^\W*\[([A-Z]+\d+)\]|^(\d+\.\d+)", re.MULTILINE)


def labels(text: str) -> list[str]:
    """In the document's order, each once."""
    return list(dict.fromkeys(fact or step for fact, step in _LABEL.findall(text)))
