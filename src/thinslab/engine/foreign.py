"""Calls from kernels to a prior's callbacks, which are compiled apart."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _call_on_array(typing_context: Any, address: Any, array: Any, count: Any, scalars: Any) -> Any:
    """Call `double f(double *array, int64 count, double, …)` at an address."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[1]).data
        arguments = [data, values[2], *cgutils.unpack_tuple(builder, values[3])]
        prototype = ir.FunctionType(ir.DoubleType(), [argument.type for argument in arguments])
        return builder.call(builder.inttoptr(values[0], prototype.as_pointer()), arguments)

    return types.float64(types.int64, array, types.int64, scalars), generate


call_on_array: Any = intrinsic(_call_on_array)
