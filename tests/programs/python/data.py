"""Data of many sorts, each beside a twin that has nothing to save, held in many ways."""
import numpy as np
import pandas as pd

ROWS = 250_000
rng = np.random.default_rng(3)


class Model:
    def __init__(self):
        self.labels = rng.integers(0, 100, (500, 1000))
        self.weights = rng.random((500, 1000))


class Slotted:
    __slots__ = ("flags",)


def load_frame():
    frame = pd.DataFrame({
        "noise": rng.integers(0, 2**62, ROWS),
        "month": rng.integers(1, 13, ROWS),
        "price": rng.random(ROWS),
        "offset": rng.integers(-30000, 30000, ROWS),
        "when": pd.to_datetime(rng.integers(0, 10**6, ROWS)),
    })
    frame["city"] = pd.Series([f"city-{n % 7 // 2}" for n in range(ROWS)], dtype=object)
    frame["token"] = pd.Series([f"token-{n}" for n in range(ROWS)], dtype=object)
    return frame


def in_a_function():
    local = rng.integers(0, 60000, 8_000_000)
    return np.sort(local[:100_000])


model = Model()
slotted = Slotted()
slotted.flags = (rng.random(500_000) < 0.5).astype(np.float64)
parts = {"ones": np.ones(500_000), "seeds": rng.integers(0, 2**62, 500_000)}
adjacency = np.full((1000, 1000), 0.0)
adjacency[rng.integers(0, 1000, 2000), rng.integers(0, 1000, 2000)] = rng.random(2000)
table = rng.random((800_000, 3))
table[:, 1] = rng.integers(0, 10, 800_000)
outlier = rng.integers(0, 10, 500_000)
events = load_frame()
view = events["month"]
words = [b"word-%d" % (n % 3) for n in range(ROWS)]
records = [{"kind": "kind-%d" % (n % 5)} for n in range(ROWS // 2)]
in_a_function()
outlier[:] = rng.integers(0, 2**62, 500_000)
