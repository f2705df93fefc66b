"""The transition law, policies and graph facts."""
