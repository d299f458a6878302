"""numpy in threads, and in processes that are forked, spawned and served."""
import concurrent.futures
import multiprocessing

import numpy


def work(seed):
    table = numpy.zeros(2_000_000)
    table[:] = seed
    noise = numpy.random.default_rng(seed).integers(0, 1000, 200_000)
    return int(table.sum() + numpy.sort(noise)[::1000].sum())


if __name__ == "__main__":
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(method, pool.map(work, range(4)))
    with concurrent.futures.ThreadPoolExecutor(3) as threads:
        print("threads", list(threads.map(work, range(6))))
