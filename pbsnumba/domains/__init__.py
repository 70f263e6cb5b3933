"""The domains: for each, its rules, heuristic, generator and files."""

NAMES = ("pancake", "grid", "vacuum", "dockyard", "tiles", "rubik", "graph", "tree")
FILE_OPTIONS = ("map", "graph", "coordinates")  # those whose value may be a path
