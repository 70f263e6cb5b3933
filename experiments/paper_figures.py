"""Draw the figures of a search paper, as `report` gives them: six algorithms at four bounds, and anytime searches."""

import tempfile

import numpy as np
from instances import from_arguments
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import pbsnumba as pbs

DPI = 150

setup = from_arguments(__doc__)
problems = setup.problems("pancake")


def report_of(algorithms: list[str], **options: object) -> pbs.Report:
    runs = {"algorithm": algorithms[:1] if setup.quick else algorithms, **options}
    with tempfile.TemporaryDirectory() as folder:
        pbs.run({"problems": problems, "limits": {"expansion_limit": 20_000}, "runs": runs}, folder, threads=1)
        return pbs.report(folder)


def pixels_of(figure: Figure) -> np.ndarray:
    figure.set_dpi(DPI)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())


bounded = report_of(["wastar", "xdp", "xup", "pwxd", "dps", "ees"], epsilon=[0.1, 0.2, 0.3, 0.5])
anytime = report_of(["apts", "awastar", "arastar", "rectangle"])
pixels = np.vstack([pixels_of(each) for each in (bounded.work_by_bound(), bounded.cost_by_work(), anytime.anytime())])
page = Figure(figsize=(pixels.shape[1] / DPI, pixels.shape[0] / DPI), dpi=DPI)
page.figimage(pixels)
setup.save(page, "report.png")
