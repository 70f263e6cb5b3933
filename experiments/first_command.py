"""Draw what `pbsnumba evaluate tiles --budget 2` draws."""

from instances import from_arguments

import pbsnumba as pbs

setup = from_arguments(__doc__)
boards = pbs.generate("tiles", 80, size=3) if setup.quick else pbs.generate("tiles", 200)
setup.save(pbs.evaluate(boards, budget=2).plot(), "tiles.png", "generated instances")
