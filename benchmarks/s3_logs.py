"""python -m benchmarks.s3_logs

Keeps the logs in a real S3 server, SeaweedFS (`weed` on PATH), which it starts on loopback. It
takes a baseline, runs a worse system whole and in shards, and compares the verdicts.
"""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import boto3
from botocore.exceptions import BotoCoreError, ClientError

from tests.support.project import Project

ROWS, SHARDS = 200, 3
KEY, SECRET = "loopback-key", "loopback-secret"


def free_ports(number):
    with ExitStack() as held:
        sockets = [
            held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(number)
        ]
        return [one.getsockname()[1] for one in sockets]


@contextmanager
def s3_server(folder):
    names = [f"{s}.port{g}" for s in ("master", "volume", "filer", "s3") for g in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    credentials = [{"accessKey": KEY, "secretKey": SECRET}]
    identity = {"name": "ci", "credentials": credentials, "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    os.environ.update(
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{ports['s3.port']}",
        AWS_ACCESS_KEY_ID=KEY,
        AWS_SECRET_ACCESS_KEY=SECRET,
        AWS_DEFAULT_REGION="us-east-1",
        AWS_EC2_METADATA_DISABLED="true",
    )
    command = ["weed", "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={folder}"]
    command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=16", "-volume.max=32"]
    command += ["-s3.port.iceberg=0", f"-s3.config={folder}/s3.json"]
    command += [f"-{name}.localSocket={folder}/{name}.sock" for name in ("s3", "filer")]
    command += [f"-{name}={port}" for name, port in ports.items()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            yield bucket_once_ready(server)
        finally:
            server.kill()


def bucket_once_ready(server):
    client, deadline = boto3.client("s3"), time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            client.create_bucket(Bucket="evals")
        except BotoCoreError, ClientError:
            time.sleep(1)
        else:
            return client
    sys.exit("SeaweedFS did not start")


def trial(project):
    def step(code, says, *arguments):
        done = project.evaltasks(*arguments).expect(code, says)
        print(f"exit {done.code}  evaltasks {' '.join(arguments)}", flush=True)

    def at_once(*steps):
        with ThreadPoolExecutor(len(steps)) as pool:
            list(pool.map(lambda one: step(*one), steps))

    main, whole, shards, part = (
        f"--log-dir=s3://evals/{name}" for name in ("main", "whole", "shards", "part")
    )
    project.quiz(ROWS)
    step(2, "no baseline", "run", main)
    step(0, "ACCEPTED", "baseline", main)
    project.answer([f"{'wrong' if i < 30 else 'right'} {i}" for i in range(ROWS)])
    at_once(
        (1, "REGRESSED", "run", whole, "--json=whole.json"),
        (0, "DONE", "run", part, f"--shard=1/{SHARDS}"),
        *((0, "DONE", "run", shards, f"--shard={i + 1}/{SHARDS}") for i in range(SHARDS)),
    )
    at_once(
        (1, "s3://evals/shards", "gate", shards, "--json=gate.json"),
        (1, "REGRESSED", "run", "--join", shards, "--json=join.json"),
        (2, "is missing", "gate", part),
        (2, "s3://no-such-bucket", "gate", "s3://no-such-bucket/logs"),
    )
    results = [project.read_json(f"{name}.json") for name in ("whole", "gate", "join")]
    return all(one["tasks"][0]["metrics"] == results[0]["tasks"][0]["metrics"] for one in results)


def main():
    with TemporaryDirectory() as data, TemporaryDirectory() as root, s3_server(Path(data)) as s3:
        project = Project(root)
        same = trial(project)
        stored = s3.list_objects_v2(Bucket="evals")["Contents"]
        print(f"{len(stored)} logs in the bucket, {len(project.logs())} on disk")
        print(f"{SHARDS} shards give the figures of one run: {same}")
        sys.exit(not same or bool(project.logs()))


if __name__ == "__main__":
    main()
