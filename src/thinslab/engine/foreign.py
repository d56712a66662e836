"""Calls from kernels to code compiled elsewhere: SciPy's BLAS and LAPACK, and a prior's callbacks."""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic


def fortran_routine(library: str, name: str) -> Any:
    """Bind a routine by symbol, which unlike an address survives caching.

    The result takes one tuple of arguments, and returns the final value of the last one (LAPACK's `info`).
    """
    symbol = f"thinslab_{name}"
    binding.add_symbol(symbol, get_cython_function_address(f"scipy.linalg.cython_{library}", name))

    @intrinsic
    def routine(typing_context: Any, arguments: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pointers = []
            for kind, value in zip(arguments, cgutils.unpack_tuple(builder, values[0]), strict=True):
                if isinstance(kind, types.Array):
                    pointers.append(context.make_array(kind)(context, builder, value).data)
                else:
                    narrow = (
                        builder.trunc(value, ir.IntType(32))
                        if kind.bitwidth == 64 and isinstance(kind, types.Integer)
                        else value
                    )
                    pointers.append(cgutils.alloca_once_value(builder, narrow))
            prototype = ir.FunctionType(ir.VoidType(), [pointer.type for pointer in pointers])
            builder.call(cgutils.get_or_insert_function(builder.module, prototype, symbol), pointers)
            return builder.load(pointers[-1])

        return types.int32(arguments), generate

    return routine


def _call_on_array(typing_context: Any, address: Any, array: Any, count: Any, scalars: Any) -> Any:
    """Call `double f(double *array, int64 count, double, …)` at an address."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[1]).data
        arguments = [data, values[2], *cgutils.unpack_tuple(builder, values[3])]
        prototype = ir.FunctionType(ir.DoubleType(), [argument.type for argument in arguments])
        return builder.call(builder.inttoptr(values[0], prototype.as_pointer()), arguments)

    return types.float64(types.int64, array, types.int64, scalars), generate


call_on_array: Any = intrinsic(_call_on_array)
