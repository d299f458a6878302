"""terminal.py COMMAND...: runs it on a terminal, copies the screen to stdout, and ends as it did.

Once a terminal's last user has closed it, Linux may say EIO before the last output is readable.
So this keeps it open, and reads up to a mark that it writes there after the command has ended.
"""
import os
import subprocess
import sys
import threading

MARK = b"\0end of the screen\0"

screen, terminal = os.openpty()
command = subprocess.Popen(["setsid", "--ctty", *sys.argv[1:]],
                           stdin=terminal, stdout=terminal, stderr=terminal)
threading.Thread(target=lambda: (command.wait(), os.write(terminal, MARK)), daemon=True).start()
held = b""
while held != MARK:
    held += os.read(screen, 1)
    while not MARK.startswith(held):
        os.write(1, held[:1])
        held = held[1:]
sys.exit(command.returncode if command.returncode >= 0 else 128 - command.returncode)
