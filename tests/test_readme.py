"""The README's first screen and the tutorial, as written. `cargo run` starts the built binary, and Jaeger is a mock."""

import json
import re
import socket
import subprocess
from pathlib import Path

import yaml
from harness import BINARY, ROOT, Mock

PAGE = "The Eddystone lighthouse was designed by Henry Winstanley. It was replaced because a storm destroyed it."


def wikipedia(path, *_):
    page = {"title": "Eddystone", "snippet": PAGE}
    return 200, {"query": {"search": [page]}, "parse": {"text": {"*": f"<p>{PAGE}</p>"}}}


def test_the_tutorial_runs_as_written(site):
    socket.create_server(("127.0.0.1", 8080)).close()
    (site.folder / "examples").symlink_to(ROOT / "examples")
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    script = f"PATH={json.dumps(str(Path(BINARY).parent))}:$PATH\ntrap 'kill $!; wait' EXIT\n{''.join(blocks)}"
    variables = site.variables | {"INQUIRO_MODEL": "", "INQUIRO_MODEL_BASE_URL": ""}
    done = subprocess.run(["bash", "-ec", script], env=variables, cwd=site.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "62 metres" in done.stdout and "ticket price" in done.stdout.split("## Gaps")[1]
    assert done.stdout.split()[-1] in ["1", "1.0"] and "Cedar" in (site.folder / "ferries.html").read_text()


def test_it_leads_from_nothing_to_a_report_then_to_polling_then_to_a_trace(site):
    # The commands name these ports, so nothing else may be listening on them.
    socket.create_server(("127.0.0.1", 8080)).close()
    spans = []
    jaeger = Mock(lambda _path, _headers, body: (200, spans.append(body)), port=4318)
    first_screen = (ROOT / "README.md").read_text().split("\n## ")[0]
    blocks = [block for block in re.findall(r"```sh\n(.*?)```", first_screen, re.DOTALL) if "cargo test" not in block]
    shims = {"cargo": f'[ "$1 $2 $3" = "run --release --" ] && shift 3 && exec {json.dumps(BINARY)} "$@"'}
    shims["docker"] = 'echo "docker $*"'
    for name, line in shims.items():
        (site.folder / name).write_text(f"#!/bin/sh\n{line}\n")
        (site.folder / name).chmod(0o755)
    script = f"PATH={json.dumps(str(site.folder))}:$PATH\ntrap 'kill $!; wait' EXIT\n{''.join(blocks)}"
    variables = site.variables | {"INQUIRO_MODEL": "", "INQUIRO_MODEL_BASE_URL": ""}
    variables["INQUIRO_WIKIPEDIA_URL"] = Mock(wikipedia).url
    done = subprocess.run(["bash", "-ec", script], env=variables, cwd=ROOT, capture_output=True, text=True, timeout=300)
    jaeger.server.server_close()
    assert done.returncode == 0, done.stderr
    assert "# How does inquiro decide" in done.stdout and "completed" in done.stdout
    assert "Henry Winstanley" in done.stdout
    [service] = re.findall(r"docker compose up -d (\w+)", done.stdout)
    ports = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"][service]["ports"]
    assert {"127.0.0.1:4318:4318", "127.0.0.1:16686:16686"} <= set(ports)
    [trace] = re.findall(r"Trace: http://127.0.0.1:16686/trace/(\w+)", done.stderr)
    assert any(bytes.fromhex(trace) in body for body in spans)
