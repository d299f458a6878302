"""Allocates where the interpreter is least settled: in daemon threads without the GIL while it
finalizes, in forked children of threads, in signal handlers, and in code that is thrown away."""
import atexit
import os
import signal
import threading
import zlib

packed = zlib.compress(bytes(1 << 16))


def churn():
    while True:
        zlib.decompress(zlib.compress(packed))


def fork():
    child = os.fork()
    if not child:
        os._exit(len(bytes(1 << 20)) >> 20)
    print("child", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


class Late:
    def __del__(self, write=os.write):
        write(1, b"late %d\n" % len(bytearray(1 << 22)))


signal.signal(signal.SIGUSR1, lambda *_: print("signal", len(bytearray(1 << 20))))
signal.raise_signal(signal.SIGUSR1)
forker = threading.Thread(target=fork)
forker.start()
forker.join()
print(sum(eval(f"len(bytearray({5000 + n}))") for n in range(2000)), flush=True)
for _ in range(3):
    threading.Thread(target=churn, daemon=True).start()
atexit.register(lambda: print("atexit", len(bytearray(1 << 21)), flush=True))
late = Late()
