import os
import signal
import threading


def misbehave(task, beat):
    if task == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if task == "hang":
        threading.Event().wait()
    return task.upper()
