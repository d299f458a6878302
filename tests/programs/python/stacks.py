"""Allocates buffers by many ways of calling, and prints the Python stack of each by its size."""
import array
import asyncio
import json
import multiprocessing
import os
import sys
import threading

kept = []
RECURSION = 300


def allocate(mebibytes):
    frames, frame = [], sys._getframe()
    kept.append(array.array("q", [7]) * (mebibytes << 17)); line = frame.f_lineno
    while frame:
        frames.append([frame.f_code.co_name, frame.f_code.co_filename, frame.f_lineno if frames else line])
        frame = frame.f_back
    print(json.dumps([mebibytes, frames]), flush=True)


class Größe:
    def __init__(self, mebibytes):
        if mebibytes:
            allocate(mebibytes)


def generator():
    yield allocate(4)


async def coroutine():
    await asyncio.sleep(0)
    allocate(5)


def größe(mebibytes):
    for size in [0] * 100 + [mebibytes]:  # until the call is specialized
        Größe(size)


def tree(depth):
    if depth:
        tree(depth - 1)
    else:
        allocate(9)


def worker(mebibytes):
    allocate(mebibytes)
    kept.clear()


def main():
    allocate(2)
    sorted([3],
           key=lambda size: allocate(size))
    list(generator())
    asyncio.run(coroutine())
    größe(6)
    thread = threading.Thread(target=allocate, args=(7,))
    thread.start()
    thread.join()
    exec(compile("\n" * 1000 + "allocate(8)", os.path.abspath("generated.py"), "exec"))
    tree(RECURSION)
    for size, method in ((20, "fork"), (21, "spawn")):
        process = multiprocessing.get_context(method).Process(target=worker, args=(size,))
        process.start()
        process.join()


if __name__ == "__main__":
    main()
