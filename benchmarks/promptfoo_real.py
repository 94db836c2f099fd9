"""Running the real promptfoo, which has to be on PATH."""

import os
import socket
import subprocess
import sys


def offline(module):
    """promptfoo tries to call home, so `module` starts again where there is only loopback."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        inside = f'ip link set lo up && exec "$0" -m {module}'
        sys.exit(subprocess.call(["unshare", "-rn", "sh", "-c", inside, sys.executable]))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]


def promptfoo_results(project, config):
    project.env |= {"PROMPTFOO_CONFIG_DIR": str(project.root / ".promptfoo")}
    project.env |= dict.fromkeys(("PROMPTFOO_DISABLE_TELEMETRY", "PROMPTFOO_DISABLE_UPDATE"), "1")
    options = ("-c", config, "-o", "results.json", "--no-cache", "--no-table")
    done = project.call("promptfoo", "eval", *options)
    if done.code not in (0, 100):  # 100: some rows failed
        sys.exit(done.out)
    return project.read_json("results.json")["results"]["results"]
