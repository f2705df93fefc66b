"""The public MDP, process and solution: thin objects over the layers below."""
