"""Compiling the steps of a hot loop."""

from typing import cast

import numba

from fsbench.core.compiling import Function


def inlined(function: Function) -> Function:
    """Compile a function into its compiled callers. It cannot allocate an array, nor be called from Python.

    In return, handing it an array costs nothing. numba otherwise counts references at each call, which can
    take longer than a short step itself.
    """
    options = {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    compile_step = numba.njit(error_model="numpy", fastmath={"reassoc", "contract", "nsz"}, **options)
    return cast(Function, compile_step(function))
