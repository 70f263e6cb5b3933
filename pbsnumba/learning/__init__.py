"""Learning a guide from problems alone."""
