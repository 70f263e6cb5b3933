"""The open lists of the best-first and bidirectional loops."""
