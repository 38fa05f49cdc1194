"""Code that takes from a Python on Linux what Windows lacks. As `sitecustomize.py`, it reaches child processes too."""

WITHOUT_UNIX = """
import os, select, signal, sys
import psutil  # it has other code for Windows
sys.modules.update(dict.fromkeys(["fcntl", "resource", "termios", "pwd", "grp"]))
del os.fork, os.sched_getaffinity, select.poll, signal.SIGUSR1, signal.SIGSTOP, signal.SIGCONT

def no_libseccomp(event, arguments):
    if event == "ctypes.dlopen" and "libseccomp" in str(arguments[0]):
        raise OSError("no such library")

sys.addaudithook(no_libseccomp)
"""
