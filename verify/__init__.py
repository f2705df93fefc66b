"""An exact verifier for claims about finite Markov decision processes.

Each public name is imported when it is first used, so that the command line starts without SymPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from verify._public import *  # noqa: F403


def __getattr__(name: str) -> Any:
    if name == "__all__" or not name.startswith("_"):
        from importlib.util import find_spec

        # `from verify import cli` asks here first, and must not pay for the rest.
        if not find_spec(f"verify.{name}"):
            if hasattr(public := import_module("verify._public"), name):
                return getattr(public, name)
            # An import would drop the message of an AttributeError.
            if name in import_module("verify.notation").__all__:
                raise ImportError(f"{name} is notation. Write: from verify.notation import {name}")
    raise AttributeError(f"module 'verify' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__getattr__("__all__"))
