"""The domains: for each, its rules, heuristic, generator and files."""

NAMES = ("pancake", "grid", "vacuum", "dockyard", "tiles", "rubik", "graph", "tree", "planning")
FILE_OPTIONS = ("map", "graph", "coordinates", "domain_file")  # those whose value may be a path
