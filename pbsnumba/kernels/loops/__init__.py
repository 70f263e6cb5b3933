"""The three search loops, and their steps."""
