"""Two workers for each way of starting them, which make an array and use it at once."""
import multiprocessing

import numpy as np


def fork():
    by_fork = np.random.default_rng(1).integers(0, 200, 3_000_000)
    return by_fork.mean()


def spawn():
    by_spawn = np.random.default_rng(2).integers(0, 200, 3_000_000)
    return by_spawn.mean()


def forkserver():
    by_forkserver = np.random.default_rng(3).integers(0, 200, 3_000_000)
    return by_forkserver.mean()


if __name__ == "__main__":
    for task in (fork, spawn, forkserver):
        workers = [multiprocessing.get_context(task.__name__).Process(target=task) for _ in range(2)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
