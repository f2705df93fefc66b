"""The names that `from verify import ...` offers."""

from verify.api.mdp import MDP
from verify.api.policy import Policy
from verify.api.process import Process
from verify.api.vector import Vector
from verify.errors import InputError, Undecided, VerifyError

__all__ = ["MDP", "InputError", "Policy", "Process", "Undecided", "Vector", "VerifyError"]
