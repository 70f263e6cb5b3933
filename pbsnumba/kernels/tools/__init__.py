"""Kernels that serve a search without being one: surveys, replays, pattern databases and predictions."""
