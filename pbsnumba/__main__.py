import sys

from pbsnumba.cli import main

sys.exit(main())
