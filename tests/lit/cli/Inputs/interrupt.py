"""interrupt.py PIPE COMMAND...: sends what Ctrl-C sends, once the command has opened the pipe."""

import os
import signal
import subprocess
import sys

pipe, *command = sys.argv[1:]
signal.signal(signal.SIGINT, signal.SIG_DFL)
child = subprocess.Popen(command, start_new_session=True, stderr=subprocess.PIPE)
with open(pipe, "w"):
    print("during:", len(os.listdir(os.environ["TMPDIR"])), "temporary folders")
    os.killpg(child.pid, signal.SIGINT)
    child.communicate()  # Returns when the compiler, which shares the stream, has ended too.
print("status", child.returncode)
print("after:", len(os.listdir(os.environ["TMPDIR"])), "temporary folders")
