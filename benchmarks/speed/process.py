"""Running one command: its wall time, CPU time and the peak memory of its process tree."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

SAMPLE_SECONDS = 0.02
ISOLATED = "EVALTASKS_SPEED_ISOLATED"


class Failed(Exception):
    pass


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def isolate():
    """Go on in a network namespace that has only loopback, as the peers try to call home."""
    if ISOLATED not in os.environ:
        command = ["unshare", "--map-root-user", "--net", *sys.orig_argv]
        os.execvpe("unshare", command, {**os.environ, ISOLATED: "1"})
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def run(command, folder, environment, exit_codes=(0,)):
    """The folder is the command's home too, so that nothing is kept from run to run."""
    output, peaks, ended = folder / "output.txt", [0], threading.Event()
    with output.open("w") as file:
        started = time.perf_counter()
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={"PATH": os.environ["PATH"], "HOME": str(folder), "CI": "true", **environment},
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            start_new_session=True,
        )
    watcher = threading.Thread(target=_watch, args=(process.pid, peaks, ended))
    watcher.start()
    try:
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    finally:
        ended.set()
        watcher.join()
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in exit_codes:
        raise Failed(f"exit code {process.returncode}; see {output}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, max(peaks) / 1e6)


def _watch(pid, peaks, ended):
    before = {pid}
    while not ended.wait(SAMPLE_SECONDS):
        tree = dict(_tree(pid))
        # Until it has started its program, a new child shows its parent's memory as its own.
        peaks.append(sum(size for member, size in tree.items() if member in before))
        before = set(tree)


def _tree(pid):
    """Each process with its highest resident size so far, so no peak falls between samples."""
    with suppress(OSError):  # it has just ended
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        yield pid, int(peak[1]) * 1024 if peak else 0
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                yield from _tree(int(child))
