"""Analyses a numpy array from Python.

    redspy run -- python3 one_hot.py
"""
import ctypes

import numpy as np

APPROX, SIGNED = 1, 4


def analyze(name: str, array: np.ndarray) -> None:
    """Does nothing unless the program runs under redspy."""
    function = getattr(ctypes.CDLL(None), "redspy_analyze_range", None)
    if function is None:
        return
    size = ctypes.c_size_t
    function.argtypes = [ctypes.c_char_p, ctypes.c_void_p, size, size, size, ctypes.c_uint,
                         ctypes.c_void_p]
    dense = np.ascontiguousarray(array)
    flags = {"f": APPROX, "i": SIGNED}.get(dense.dtype.kind, 0)
    function(name.encode(), dense.ctypes.data, dense.size, dense.itemsize, 0, flags, None)


labels = np.arange(20_000) % 10
analyze("one_hot", np.eye(10)[labels])
