"""A job on a file of mixed columns: orders.py write|plain|fixed|sizes FILE ROWS [ROUNDS]."""
import sys

import numpy as np
import pandas as pd

FIXED = {"units": "uint8", "store": "uint16", "delta": "int32", "weight": "float32",
         "state": "category", "product": "category"}
mode, path, rows = sys.argv[1], sys.argv[2], int(sys.argv[3])


def write():
    rng = np.random.default_rng(7)
    pd.DataFrame({
        "key": rng.integers(0, 2**62, rows),
        "units": rng.integers(1, 200, rows),
        "amount": rng.random(rows),
        "store": rng.integers(0, 60000, rows),
        "state": rng.choice(["open", "shipped", "returned", "cancelled"], rows),
        "delta": rng.integers(-10**9, 10**9, rows),
        "weight": rng.integers(0, 2**22, rows) / 4,
        "product": np.char.add("product-", rng.integers(0, 1000, rows).astype(str)),
    }).to_csv(path, index=False)


def main():
    sales = pd.read_csv(path, dtype=FIXED if mode == "fixed" else None)
    for _ in range(int(sys.argv[4]) if len(sys.argv) > 4 else 1):
        total = sales.groupby(["state", "units"], observed=True).amount.sum().sum()
    print(round(total))
    if mode == "sizes":
        for name, dtype in FIXED.items():
            print(name, bytes_of(sales[name]) - bytes_of(sales[name].astype(dtype)))


def bytes_of(column):
    """memory_usage counts an object again for each row that refers to it."""
    values = column.array
    if not hasattr(values, "_ndarray") or values._ndarray.dtype != object:
        return column.memory_usage(index=False, deep=True)
    objects = {id(value): value for value in values._ndarray}
    return 8 * len(values) + sum(-(-sys.getsizeof(value) // 16) * 16 for value in objects.values())


write() if mode == "write" else main()
