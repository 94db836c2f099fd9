"""Stand-ins for the commands `evaltasks` and `inspect`, which hand over to `warm_server.py`."""

import atexit
import compileall
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

BIN = Path(sys.executable).parent

CLIENT = """#!{python} -SE
import json, os, socket, sys

request = dict(argv=[{program!r}, *sys.argv[1:]], cwd=os.getcwd(), env=dict(os.environ))
server = socket.socket(socket.AF_UNIX)
server.connect({address!r})
socket.send_fds(server, [b"."], [0, 1, 2])
server.sendall(json.dumps(request).encode() + b"\\n")
sys.exit(server.recv(1)[0])
"""


@cache
def warm_commands():
    """The folder to put first on the PATH."""
    compileall.compile_dir(Path(__file__).parents[2] / "src", quiet=1)
    scratch = TemporaryDirectory(prefix="warm-")
    folder = Path(scratch.name)
    address = str(folder / "socket")
    server = subprocess.Popen(
        [sys.executable, Path(__file__).with_name("warm_server.py"), address],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
    )
    atexit.register(scratch.cleanup)
    atexit.register(server.kill)
    assert server.stdout.readline() == b"ready\n"
    for name in ("evaltasks", "inspect"):
        client = CLIENT.format(python=sys.executable, program=str(BIN / name), address=address)
        (folder / name).write_text(client, encoding="utf-8")
        (folder / name).chmod(0o755)
    return folder
