"""Launches a numba kernel."""

import numpy
from numba import cuda


@cuda.jit
def double(values):
    values[cuda.grid(1)] *= 2


double[1, 8](cuda.to_device(numpy.ones(8)))
