"""Propositions, theorems, verdicts, the panel, running and searching."""
