"""Counts a month's sales, for redspy-tutorial(7)."""
import numpy as np
import pandas as pd

ROWS = 4_000_000


def load_sales() -> pd.DataFrame:
    rng = np.random.default_rng(1)
    return pd.DataFrame({
        "month": rng.integers(1, 13, ROWS),
        "price": rng.random(ROWS) * 100,
    })


sales = load_sales()
print(f"December: {(sales.month == 12).sum()} sales")
