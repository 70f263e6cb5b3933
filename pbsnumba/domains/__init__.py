"""The domains: for each, its rules, heuristic, generator and files."""

NAMES = ("pancake", "grid", "vacuum", "dockyard", "tiles", "rubik", "graph", "tree", "planning")
GUIDES = {"ff": "planning"}  # those that have names, each with the domain that offers it
FILE_OPTIONS = ("map", "graph", "coordinates", "domain_file")  # those whose value may be a path
