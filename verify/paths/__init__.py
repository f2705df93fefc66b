"""Enumeration, closed-form sums over trajectories and their convergence certificates."""
