"""A frame that is built by hand, and a peak that comes after it: survey.py plain|fixed [ROWS]."""
import sys

import numpy as np
import pandas as pd

fixed = sys.argv[1] == "fixed"
rows = int(sys.argv[2]) if len(sys.argv) > 2 else 500_000
rng = np.random.default_rng(11)
TOWNS = [f"town-{n}" for n in range(30)]


def towns():
    codes = rng.integers(0, len(TOWNS), rows, dtype=np.uint8)
    if fixed:
        return pd.Categorical.from_codes(codes, TOWNS)
    return pd.Series([f"town-{n}" for n in codes], dtype=object)


survey = pd.DataFrame({"income": rng.random(rows)})
survey["town"] = towns()
answers = rng.integers(0, 5, 8 * rows, dtype=np.uint8 if fixed else np.int64)
print(len(np.sort(rng.random(8 * rows))))
