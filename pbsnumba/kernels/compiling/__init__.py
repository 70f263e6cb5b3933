"""From Python functions to machine code. These are the names that kernels are written with."""

from pbsnumba.kernels.compiling.checks import UserCodeError
from pbsnumba.kernels.compiling.helpers import Class, inlined, inlined_methods, public_members, with_defaults
from pbsnumba.kernels.compiling.intrinsics import (
    SCRATCH_WORDS,
    Array,
    as_bytes,
    bit_count,
    bit_field,
    bits_of,
    call_back,
    clock,
    float_of,
    is_integer,
    lowest_bit,
    prefetch,
    scratch,
    seldom,
    signed,
    to_read,
    to_write,
)
from pbsnumba.kernels.compiling.machine_code import Kernel
from pbsnumba.kernels.compiling.python_mode import always_compiled_if, is_python

__all__ = [
    "SCRATCH_WORDS",
    "Array",
    "Class",
    "Kernel",
    "UserCodeError",
    "always_compiled_if",
    "as_bytes",
    "bit_count",
    "bit_field",
    "bits_of",
    "call_back",
    "clock",
    "float_of",
    "inlined",
    "inlined_methods",
    "is_integer",
    "is_python",
    "lowest_bit",
    "prefetch",
    "public_members",
    "scratch",
    "seldom",
    "signed",
    "to_read",
    "to_write",
    "with_defaults",
]
