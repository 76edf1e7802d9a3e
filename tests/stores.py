"""A real S3-compatible store on this machine's loopback, for tests and benchmarks. It needs SeaweedFS's `weed`."""

import json
import os
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.sites import Server, wait_for

KEY_ID, SECRET_KEY = "ORCHIVEREADER", "reader-secret-0123456789"
PRIVATE, PUBLIC = "tapes", "open"
_IDENTITIES = [
    {"name": "owner", "credentials": [{"accessKey": "owner", "secretKey": "owner"}], "actions": ["Admin"]},
    {"name": "site", "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET_KEY}], "actions": ["Read", "List"]},
    {"name": "anonymous", "actions": [f"Read:{PUBLIC}", f"List:{PUBLIC}"]},
]
_PORTS = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]


def store_environment(port: int) -> dict[str, str]:
    """A key that can only read, and nothing that could lead off this machine."""
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }


class Store(Server):
    """With a private and a public bucket. `owner` is a client that can write to them.

    It starts in about 17 s, of which it spends 15 waiting for other servers to join.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with ExitStack() as held:
            listeners = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in _PORTS]
            self._ports = {name: each.getsockname()[1] for name, each in zip(_PORTS, listeners, strict=True)}
        self.port: int = self._ports["s3.port"]
        config = Config(retries={"total_max_attempts": 1}, proxies={}, request_checksum_calculation="when_required")
        self.owner = boto3.Session("owner", "owner", region_name="us-east-1").client(
            "s3", endpoint_url=f"http://127.0.0.1:{self.port}", config=config
        )

    def start(self) -> Self:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "s3.json").write_text(json.dumps({"identities": _IDENTITIES}))
        command = [
            *("weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
            *("-s3", "-s3.ip.bind=127.0.0.1", "-s3.config=s3.json", "-s3.port.iceberg=0"),
            *("-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock", "-master.peers=none"),
            *("-master.volumeSizeLimitMB=1000", "-volume.max=100", "-volume.minFreeSpace=0"),
            *(f"-{name}={port}" for name, port in self._ports.items()),
        ]
        with (log := self.folder / "log").open("w") as output:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=output, stderr=output)
        try:
            wait_for(lambda: self.process.poll() is not None or all(map(self._takes_objects, (PRIVATE, PUBLIC))))
        except BaseException:
            self.stop()
            raise
        if self.process.poll() is not None:
            raise RuntimeError(log.read_text())
        return self

    def stop(self) -> None:
        if self.process.poll() is None:
            self.kill()
        for port in self._ports.values():
            for left_behind in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                left_behind.unlink()

    def put(self, key: str, content: bytes, bucket: str = PRIVATE) -> None:
        self.owner.put_object(Bucket=bucket, Key=key, Body=content)

    def _takes_objects(self, bucket: str) -> bool:
        try:
            if bucket not in [each["Name"] for each in self.owner.list_buckets()["Buckets"]]:
                self.owner.create_bucket(Bucket=bucket)
            self.put("ready", bytes(100_000), bucket)
        except (BotoCoreError, ClientError):
            return False
        return True
