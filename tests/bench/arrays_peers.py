"""arrays_peers.py FILE: times each installed library counting FILE's 8-byte values, on one thread.

Prints a line for each: its name, its version, its best seconds and the number of values.
"""

import importlib
import os
import sys
import time
from typing import Any, Callable

ROUNDS = 5
ENOUGH_SECONDS = 1.0

COUNTERS: dict[str, Callable[[Any, Any], Any]] = {
    "numpy": lambda numpy, array: numpy.unique(array, return_counts=True)[1],
    "pandas": lambda pandas, array: pandas.Series(array, copy=False).value_counts(sort=False),
    "polars": lambda polars, array: polars.Series(array).value_counts(),
    "pyarrow": lambda pyarrow, array: pyarrow.array(array).value_counts(),
}


def main(path: str) -> None:
    for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"):
        os.environ[pool] = "1"
    array = None
    for name, count in COUNTERS.items():
        try:
            library = importlib.import_module(name)
        except ImportError:
            continue
        if array is None:
            array = importlib.import_module("numpy").fromfile(path, dtype="uint64")
        seconds: list[float] = []
        while len(seconds) < ROUNDS and (len(seconds) < 2 or sum(seconds) < ENOUGH_SECONDS):
            start = time.process_time()
            distinct = len(count(library, array))
            seconds.append(time.process_time() - start)
        print(name, library.__version__, min(seconds), distinct)


if __name__ == "__main__":
    main(sys.argv[1])
