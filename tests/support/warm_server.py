"""Runs `evaltasks` and `inspect` in a fork of a process that has already imported Inspect.

Each command still gets a process, an environment, a folder and streams of its own. Only the two
seconds of imports are shared. Our modules that register a hook or a bare name are left out.
"""

import gc
import json
import os
import runpy
import signal
import socket
import sys
import threading
from contextlib import suppress
from importlib import import_module

LIBRARIES = (
    "inspect_ai",
    "inspect_ai._cli.main",
    "inspect_ai.model._providers.openai_compatible",
    "inspect_ai.agent._acp.server",
    "IPython",
    "acp",
    "anthropic",
    "fastapi",
    "pydantic.v1",
    "rich.markdown",
    "uvicorn",
    "uvicorn.protocols.websockets.auto",
    "aiohttp",
    "anyio._backends._asyncio",
    "filelock",
    "genai_prices.data",
    "jmespath",
    "jsonschema",
    "numpy",
    "openai",
    "openai.resources.chat",
    "openpyxl",
    "inspect_ai.model._providers.anthropic",
    "inspect_ai.hooks",
    "rich._emoji_codes",
    "evaltasks.runner.run",
    "evaltasks.scorers.leaks",
    "evaltasks.scorers.refusals",
    "evaltasks.scorers.judges.scorers",
    "evaltasks.systems.prompt",
    "evaltasks.report.gate.terminal",
)


def serve(address):
    """Returns only in a fork, with the connection to its client."""
    for name in LIBRARIES:
        import_module(name)
    gc.freeze()
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(address)
    listener.listen()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    print("ready", flush=True)
    while True:
        client, _ = listener.accept()
        if os.fork() == 0:
            listener.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return client
        client.close()


def supervise(client):
    """Returns only in a second fork. This one reports its exit code, or ends it with its client."""
    if (command := os.fork()) == 0:
        return

    def end_with_the_client():
        with suppress(OSError):  # it may have ended by itself
            client.recv(1)
            os.kill(command, signal.SIGKILL)

    threading.Thread(target=end_with_the_client, daemon=True).start()
    code = os.waitstatus_to_exitcode(os.waitpid(command, 0)[1])
    client.send(bytes([code % 256]))
    os._exit(0)


def main():
    client = serve(sys.argv[1])
    _, streams, _, _ = socket.recv_fds(client, 1, 3)
    request = json.loads(client.makefile("rb").readline())
    supervise(client)
    client.close()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    sys.dont_write_bytecode = True
    sys.argv = request["argv"]
    sys.path[0] = os.path.dirname(sys.argv[0])  # noqa: PTH120
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
