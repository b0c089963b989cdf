"""No container engine is needed: the binary is started with the arguments and variables that each file gives it.
Only the addresses differ, since the other containers' names and fixed ports do not exist here."""

import base64
import json
import os
import re
import subprocess
import urllib.error

import pytest
import yaml
from harness import BINARY, ROOT, Mock, Service, eventually

CHART = ROOT / "deploy/chart"


def output(*command):
    return subprocess.run(
        command, env={"PATH": os.environ["PATH"]}, cwd=ROOT, stdout=subprocess.PIPE, check=True
    ).stdout


@pytest.fixture
def database(tmp_path_factory):
    owner = Service(tmp_path_factory.mktemp("owner"))
    owner.start([BINARY, "serve", "--role", "api", "--listen", owner.url.removeprefix("http://")])
    folder = (owner.folder / "data/postgres/data/postmaster.pid").read_text().split("\n")[4]
    yield f"postgres://inquiro@localhost/postgres?host={folder}"
    owner.stop()


def launch(service, arguments, variables):
    # Beyond loopback, as in the container, since that is what needs a key.
    port = service.url.rsplit(":", 1)[1]
    return service.start([BINARY, *[own.replace(":8080", f":{port}") for own in arguments]], **variables)


def test_the_compose_file_gives_a_service_with_a_key_that_searches_and_traces(site, database):
    services = json.loads(output("docker-compose", "--env-file", os.devnull, "config", "--format", "json"))["services"]
    assert services["postgres"]["network_mode"] == "none"
    assert "POSTGRES_PASSWORD" not in services["postgres"]["environment"]
    for own in services.values():
        assert "build" in own or re.search(r":\d+\.\d+", own["image"])
        assert own["healthcheck"] and all(port["host_ip"] == "127.0.0.1" for port in own.get("ports", []))

    spans = []
    jaeger = Mock(lambda path, *_: (200, spans.append(path)))
    result = {"url": f"{jaeger.url}/page", "title": "Skarn", "content": "The keeper of the Skarn tower is Ilse Varn."}
    searxng = Mock(lambda *_: (200, {"results": [result]}))
    stand_ins = {"http://jaeger:4318": jaeger.url, "http://searxng:8080": searxng.url}
    stand_ins["postgres://inquiro@localhost/inquiro?host=/var/run/postgresql"] = database
    variables = {name: stand_ins.pop(value, value) for name, value in services["inquiro"]["environment"].items()}
    assert stand_ins == {}
    launch(site, services["inquiro"]["command"], variables)
    with pytest.raises(urllib.error.HTTPError, match="401"):
        site.call("jobs")
    assert (site.folder / "first-key").stat().st_mode & 0o077 == 0
    site.key = (site.folder / "first-key").read_text().strip()
    site.stop()
    launch(site, services["inquiro"]["command"], variables)
    job = site.call(f"jobs/{site.research('Who is the keeper of the Skarn tower?', sources=None)}")
    assert job["trace_url"].startswith("http://127.0.0.1:16686/trace/")
    assert "Ilse Varn" in site.call(f"jobs/{job['id']}/report")["markdown"]
    eventually(lambda: "/v1/traces" in spans)


def test_the_chart_gives_an_api_and_a_worker_that_run_a_job_and_have_the_alerts_metrics(tmp_path_factory, database):
    values = ["--set-literal", f"secrets.DATABASE_URL={database}", "--set", "podMonitor.enabled=true"]
    values += ["--set-json", 'settings={"INQUIRO_MAX_UPLOAD_BYTES": 200000000, "INQUIRO_MODEL": "builtin"}']
    output("helm", "lint", "--strict", CHART, *values)
    documents = [own for own in yaml.safe_load_all(output("helm", "template", "inquiro", CHART, *values)) if own]
    secrets = {
        own["metadata"]["name"]: {name: base64.b64decode(value).decode() for name, value in own["data"].items()}
        for own in documents
        if own["kind"] == "Secret"
    }
    nodes = []
    try:
        for pod in [own["spec"]["template"]["spec"] for own in documents if own["kind"] == "Deployment"]:
            [container], node = pod["containers"], Service(tmp_path_factory.mktemp("pod"))
            nodes.append(node)
            for volume in pod["volumes"][-2:]:
                node.key = secrets[volume["secret"]["secretName"]]["key"]
                (node.folder / volume["name"]).mkdir()
                (node.folder / volume["name"] / "key").write_text(node.key)
            variables = {own["name"]: own["value"] for own in container["env"]}
            launch(node, container["args"], variables | secrets[container["envFrom"][0]["secretRef"]["name"]])
            for probe in ["startupProbe", "livenessProbe", "readinessProbe"]:
                node.open(container[probe]["httpGet"]["path"])
        api, worker = nodes
        api.collect().research("Who is the keeper of Skarn?")
        failing = api.submit("What is the moat?", sources=None)
        api.call(f"jobs/{failing}?wait=60")
        [monitor] = [own["spec"] for own in documents if own["kind"] == "PodMonitor"]
        worker.key = secrets[monitor["podMetricsEndpoints"][0]["authorization"]["credentials"]["name"]]["key"]
        metrics = worker.open("/metrics").read().decode()
        assert all(name in metrics for name in re.findall(r"inquiro_\w+", (ROOT / "deploy/alerts.yml").read_text()))
    finally:
        for node in nodes:
            node.stop()
    assert [node.process.returncode for node in nodes] == [0, 0]


def test_the_alert_rules_are_valid():
    assert b"SUCCESS" in output("promtool", "check", "rules", "deploy/alerts.yml")
