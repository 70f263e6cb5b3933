"""The `pbsnumba` command: arguments in, tables and messages out."""

import os
import sys
import warnings
from typing import NoReturn

from cyclopts import CycloptsError

from pbsnumba.cli.commands import app
from pbsnumba.cli.output import printable
from pbsnumba.errors import InputError


def main(arguments: list[str] | None = None) -> int:
    """Run a command, and return its exit status: 0, 1 for a failed check, or 2 for bad input."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say(f"note: {message}")
            status = app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except KeyboardInterrupt:
        _say("interrupted")
        _leave(130)
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        _leave(141)
    except (InputError, CycloptsError) as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        return _fail("there is not enough memory to hold the problems and their results")
    return status or 0


def _say(message: str) -> None:
    print(f"pbsnumba: {printable(message)}", file=sys.stderr, flush=True)


def _fail(cause: str) -> int:
    _say(f"error: {cause}")
    return 2


def _leave(status: int) -> NoReturn:
    """Exit without waiting for a thread that is compiling. Every result line has been flushed."""
    os._exit(status)
