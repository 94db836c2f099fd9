"""A program that ends our child processes once we are gone, even if we were killed.

It reads `+PID` and `-PID` lines. Its input closes when its parent ends, however that happens.
"""

import os
import signal
import subprocess
import sys
import time

GRACE_SECONDS = 5.0


def signal_group(pid: int, number: int) -> bool:
    """Signal a process and its children. False when none of them is left."""
    if sys.platform == "win32":
        kill = ["taskkill", "/F", "/T", "/PID", str(pid)]
        return bool(number) and not subprocess.run(kill, capture_output=True).returncode
    try:
        os.killpg(pid, number)
    except ProcessLookupError, PermissionError:
        return False
    return True


def kill_group(pid: int) -> None:
    signal_group(pid, getattr(signal, "SIGKILL", signal.SIGTERM))


def main() -> None:
    groups: set[int] = set()
    for line in sys.stdin:
        (groups.add if line[0] == "+" else groups.discard)(int(line[1:]))
    groups = {pid for pid in groups if signal_group(pid, signal.SIGTERM)}
    deadline = time.monotonic() + GRACE_SECONDS
    while groups and time.monotonic() < deadline:
        time.sleep(0.02)
        groups = {pid for pid in groups if signal_group(pid, 0)}
    for pid in groups:
        kill_group(pid)


if __name__ == "__main__":
    main()
