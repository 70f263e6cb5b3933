"""What `domains/` needs in order to compile users' code, and to tell types apart."""

from numba import typeof as type_of

from pbsnumba.kernels.compiling.checks import UserCodeError
from pbsnumba.kernels.compiling.fingerprint import compiled_forms, has_overload
from pbsnumba.kernels.compiling.user_functions import NOTHING, NUMBER, TRUTH, WHOLE, from_user, place_of

__all__ = [
    "NOTHING",
    "NUMBER",
    "TRUTH",
    "WHOLE",
    "UserCodeError",
    "compiled_forms",
    "from_user",
    "has_overload",
    "place_of",
    "type_of",
]
