from .domains.catalog import generate as generate
from .domains.catalog import read as read
from .domains.catalog import write as write
from .domains.dockyard import dockyard as dockyard
from .domains.grid import Grid as Grid
from .domains.grid import grid as grid
from .domains.pancake import pancake as pancake
from .domains.problem import Problem as Problem
from .domains.problem import Problems as Problems
from .domains.vacuum import vacuum as vacuum
from .errors import InputError as InputError
from .guarantees.distribution import Distribution as Distribution
from .guarantees.fitting import fit as fit
from .guarantees.loading import load as load
from .guarantees.model import Model as Model
from .guarantees.sample import Sample as Sample
from .guarantees.sample import measure as measure
from .lab.evaluation import Evaluation as Evaluation
from .lab.evaluation import evaluate as evaluate
from .search.result import Result as Result
from .search.result import Results as Results
from .search.result import Status as Status
from .search.solving import solve as solve
from .search.solving import solve_many as solve_many

__version__: str
