"""What the experiments share: their arguments, and the published problems or generated ones in their place."""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure

import pbsnumba as pbs

FOLDERS = {
    "pancake": "pancakes/generated-40",
    "grid": "gridpathfinding/brc202d.map",
    "vacuum": "vacuumrobot/generated-5-dirt",
    "dockyard": "dockyard-robot-max-edge-2-out-of-place-30",
}
PAPER_TRAINING = 50  # the paper fits on problems 1 to 50, and tests on the rest


@dataclass(frozen=True)
class Setup:
    data: Path | None
    figures: Path
    quick: bool

    @property
    def source(self) -> str:
        origin = "the published instances of Stern, Dreiman and Valenzano" if self.data else "generated instances"
        return origin + " (a quick share)" * self.quick

    def problems(self, domain: str, **options: object) -> list[pbs.Problem]:
        """Return problems 1 to 100, or the 90 dockyards that have a published cost."""
        count = 8 if self.quick else 90 if domain == "dockyard" else 100
        if not self.data:
            return pbs.generate(domain, count, **options)
        inputs = next((self.data / part for part in ("paper/input", "input") if (self.data / part).is_dir()), self.data)
        return pbs.read(domain, inputs / FOLDERS[domain], **options)[:count]

    def split(self, domain: str) -> tuple[list[pbs.Problem], list[pbs.Problem]]:
        problems = self.problems(domain)
        return (problems, problems) if self.quick else (problems[:PAPER_TRAINING], problems[PAPER_TRAINING:])

    def save(self, figure: Figure, name: str, source: str | None = None) -> None:
        self.figures.mkdir(parents=True, exist_ok=True)
        figure.savefig(self.figures / name, dpi=150)
        print(f"Wrote {self.figures / name}, from {source or self.source}")


def from_arguments(description: str | None) -> Setup:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "data",
        nargs="?",
        type=Path,
        default=os.environ.get("PBSNUMBA_DATA") or None,
        help="the data folder, or the paper's input folder; by default $PBSNUMBA_DATA, or else generate problems",
    )
    parser.add_argument("--figures", type=Path, default=Path(__file__).parent.parent / "figures", help="where to draw")
    parser.add_argument("--quick", action="store_true", help="use only a few problems")
    setup = Setup(**vars(parser.parse_args()))
    try:
        setup.problems("pancake")
    except pbs.InputError as error:
        parser.error(str(error))
    return setup
