"""Bellman operators, evaluation, gradients and policy iteration."""
