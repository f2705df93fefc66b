"""Model files, imports and diagrams."""
