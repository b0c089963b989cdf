"""A collection that is synced with a real S3 server."""

import json
import signal
import socket
import socketserver
import subprocess
import threading

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from harness import eventually
from stub import free_port

KEY_ID, KEY = "READER0123456789", "reader-secret-0123456789"


@pytest.fixture
def s3(tmp_path):
    identity = {"name": "reader", "credentials": [{"accessKey": KEY_ID, "secretKey": KEY}], "actions": ["Admin"]}
    (tmp_path / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = {
        f"{part}.port{kind}": free_port() for part in ["master", "volume", "filer", "s3"] for kind in ["", ".grpc"]
    }
    command = ["weed", "server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.config=s3.json"]
    command += ["-master.volumeSizeLimitMB=8", "-volume.max=20", "-master.telemetry=false", "-s3.port.iceberg=0"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as server:
        try:
            config = Config(proxies={}, retries={"total_max_attempts": 1}, request_checksum_calculation="when_required")
            address = f"http://127.0.0.1:{ports['s3.port']}"
            client = boto3.client(
                "s3",
                "us-east-1",
                endpoint_url=address,
                config=config,
                aws_access_key_id=KEY_ID,
                aws_secret_access_key=KEY,
            )

            def make_bucket():
                try:
                    return client.create_bucket(Bucket="yard")
                except (BotoCoreError, ClientError):
                    return None

            eventually(make_bucket, 120)
            yield client, ports["s3.port"]
        finally:
            server.kill()


class Tap(socketserver.ThreadingTCPServer):
    """Passes bytes on, notes each object that is asked for, and holds the requests after the first `allowed`."""

    daemon_threads = True

    def __init__(self, port):
        tap, self.objects, self.allowed, self.is_open = self, [], 0, threading.Event()

        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                with socket.create_connection(("127.0.0.1", port)) as server:
                    threading.Thread(target=self.copy, args=(server, self.request), daemon=True).start()
                    self.copy(self.request, server)

            def copy(self, source, target):
                try:
                    while data := source.recv(1 << 16):
                        if data.startswith(b"GET /yard/piers/"):
                            tap.objects.append(data.split(b"?")[0].decode().removeprefix("GET /yard/piers/"))
                            if len(tap.objects) > tap.allowed:
                                tap.is_open.wait()
                        target.sendall(data)
                except OSError:
                    pass

        super().__init__(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.serve_forever, daemon=True).start()


def test_a_bucket_syncs_through_a_kill_and_then_downloads_only_what_changed(site, s3):
    client, port = s3
    tap = Tap(port)
    tap.allowed = 60

    def write(name, depth):
        client.put_object(Bucket="yard", Key=f"piers/{name}.md", Body=f"The depth of pier {name} is {depth} fathoms.")

    def ended():
        sync = site.call("collections/facts")["sync"]
        return sync["status"] in ["completed", "failed"] and sync

    def counts():
        sync = eventually(ended)
        return [sync[name] for name in ["status", "added", "changed", "removed", "failures"]]

    def answer(name):
        job = site.research(f"What is the depth of pier {name}?", strategy="direct", max_iterations=1)
        return [claim["text"] for claim in site.call(f"jobs/{job}/report")["claims"]]

    for number in [*range(149), "Østby a+b%20"]:
        write(number, 100)
    client.put_object(Bucket="yard", Key="piers/film.mp4", Body="x")
    client.put_object(Bucket="yard", Key="other.md", Body="It lies outside the prefix.")
    secret = f"tenants = ['default']\norigin = 'http://127.0.0.1:{tap.server_address[1]}'\naccess_key_id = '{KEY_ID}'"
    (site.folder / "inquiro.toml").write_text(
        f"[secrets.s3]\n{secret}\nsecret_access_key = '{KEY}'\n[secrets.wrong]\n{secret}\nsecret_access_key = 'no'"
    )
    site.start(INQUIRO_FETCH_ALLOW="127.0.0.1")
    settings = {"kind": "s3", "url": "s3://yard/piers/", "credentials": "s3"}
    site.call("collections/facts", {"sync": settings}, "PUT")
    eventually(lambda: len(tap.objects) > tap.allowed)
    site.stop(signal.SIGKILL)
    tap.is_open.set()
    site.start()
    assert counts() == ["completed", 150, 0, 0, 1]
    assert ended()["failed"][0]["id"] == "piers/film.mp4"
    assert len(tap.objects) < 180
    assert answer(7) == ["The depth of pier 7 is 100 fathoms."] and answer(9)

    for number in range(3, 8):
        write(number, 200)
    for number in [9, 10]:
        client.delete_object(Bucket="yard", Key=f"piers/{number}.md")
    tap.objects.clear()
    site.call("collections/facts/sync", {})
    assert counts() == ["completed", 0, 5, 2, 1]
    assert sorted(tap.objects) == [f"{number}.md" for number in range(3, 8)]
    assert answer(7) == ["The depth of pier 7 is 200 fathoms."] and not answer(9)

    site.call("collections/facts", {"sync": settings | {"credentials": "wrong"}}, "PUT")
    assert counts()[0] == "failed" and "HTTP 403" in ended()["error"]["message"]
    assert site.call("collections/facts")["documents"] == 148
