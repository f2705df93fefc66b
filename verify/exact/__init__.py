"""Number fields, signs and linear systems."""
