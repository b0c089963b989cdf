"""No container engine is needed: the binary is started with the arguments and variables that each file gives it.
Only the addresses differ, since the other containers' names and fixed ports do not exist here."""

import base64
import json
import os
import re
import resource
import shutil
import subprocess
import urllib.error

import pytest
import yaml
from harness import BINARY, ROOT, Mock, Service, eventually

CHART = ROOT / "deploy/chart"


def output(*command, cwd=ROOT, **variables):
    return subprocess.check_output(command, env={"PATH": os.environ["PATH"], **variables}, cwd=cwd)


def compose(folder, **shell):
    """The services, from a copy of the file, since the checkout may have a .env of its own."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    return json.loads(output("docker-compose", "config", "--format", "json", cwd=folder, **shell))["services"]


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
    services = compose(site.folder)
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
    stand_ins["/var/lib/inquiro"] = str(site.folder / "data")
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


def test_compose_passes_on_every_documented_setting_but_the_places_of_its_volumes(tmp_path):
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    names = set(re.findall(r"\b(?:INQUIRO_\w+|OTEL_\w+|[A-Z_]+_API_KEY|RUST_LOG|DATABASE_URL)\b", manual))
    assert {"INQUIRO_OFFLINE", "INQUIRO_SEARXNG_URL", "OPENALEX_API_KEY", "RUST_LOG"} < names
    # The manual gives these only by a pattern.
    names |= {"INQUIRO_MODEL_WRITER", "INQUIRO_OLLAMA_URL", "OTEL_SERVICE_NAME"}
    settings = {name: f"own {name.lower()}" for name in names}
    before = compose(tmp_path)
    (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    after = compose(tmp_path)
    fixed = {name: before["inquiro"]["environment"][name] for name in ["DATABASE_URL", "INQUIRO_DATA_DIR"]}
    assert after["inquiro"]["environment"] == settings | fixed
    assert fixed["INQUIRO_DATA_DIR"] in [volume["target"] for volume in after["inquiro"]["volumes"]]
    assert after | {"inquiro": None} == before | {"inquiro": None}, "no other container gets the keys"


def test_compose_takes_the_model_and_its_key_from_the_shell_first(tmp_path):
    (tmp_path / ".env").write_text("INQUIRO_MODEL=builtin\n")
    shell = {"INQUIRO_MODEL": "openai:scripted", "OPENAI_API_KEY": "secret"}
    assert shell.items() <= compose(tmp_path, **shell)["inquiro"]["environment"].items()


def limits(*values):
    values = [f"--set={value}" for value in ["existingSecret=own", *values]]
    documents = yaml.safe_load_all(output("helm", "template", "inquiro", CHART, *values))
    pods = [own["spec"]["template"]["spec"] for own in documents if own and own["kind"] == "Deployment"]
    return [pod["containers"][0]["resources"]["limits"] for pod in pods]


@pytest.fixture(scope="module")
def parser_bytes():
    """The limit that a real parser sets for itself."""
    with subprocess.Popen([BINARY, "extract-document"], stdin=subprocess.PIPE) as parser:
        return eventually(lambda: max(0, resource.prlimit(parser.pid, resource.RLIMIT_DATA)[0]))


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="another process's limits cannot be read here")
@pytest.mark.parametrize(("cpu", "parsers"), [(None, 2), ("500m", 2), ("8", 8), ("3.5", 3), ("6000m", 6)])
def test_the_chart_gives_each_node_memory_for_all_its_parsers_and_the_rest_of_its_work(parser_bytes, cpu, parsers):
    api, worker = limits(*[f"{role}.resources.limits.cpu={cpu}" for role in ["api", "worker"] if cpu])
    # As docs/operations.md sizes them: uploads three times over, scripts and encoders.
    rest = (3 * 256 + 8 * 64 + 600) << 20
    for own in [api, worker]:
        assert str(own["cpu"]) == (cpu or "2")
        assert rest <= (int(own["memory"].removesuffix("Mi")) << 20) - parsers * parser_bytes < rest + parser_bytes


def test_the_chart_drops_the_cpu_limit_only_beside_a_memory_limit_of_ones_own(capfd):
    with pytest.raises(subprocess.CalledProcessError):
        limits("worker.resources.limits.cpu=null")
    assert "parser for each core" in capfd.readouterr().err
    assert limits("worker.resources.limits.cpu=null", "worker.resources.limits.memory=40Gi")[1] == {"memory": "40Gi"}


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
