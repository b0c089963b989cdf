"""Clients generated from today's description and from release 1's, which must go on working.
openapi-release-1.yaml is that release's file, and is never edited."""

import csv
import importlib
import pkgutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from harness import ROOT, Mock, eventually
from stub import careful

DESCRIPTIONS = {"today": ROOT / "openapi.yaml", "release_1": ROOT / "tests/openapi-release-1.yaml"}
TOWER = {"id": "tower", "description": "What is the tower?"}
KEEPER = {"id": "keeper", "description": "What is the keeper of {tower}?"}


@pytest.fixture(scope="module", params=DESCRIPTIONS)
def package(request, tmp_path_factory):
    name, folder = request.param, tmp_path_factory.mktemp("client")
    generate = ["generate", "--path", DESCRIPTIONS[name], "--meta", "none", "--output-path", folder / name]
    done = subprocess.run([sys.executable, "-m", "openapi_python_client", *generate], capture_output=True, text=True)
    assert done.returncode == 0 and "will not be generated" not in done.stdout + done.stderr, done
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield importlib.import_module(name)


@pytest.fixture
def models(package):
    return importlib.import_module(f"{package.__name__}.models")


@pytest.fixture
def api(package, models, site):
    """Each operation by its id. It returns the parsed reply, which is a problem only if `refused` is its status."""
    site.start(INQUIRO_FETCH_ALLOW="127.0.0.1").collect()
    client = package.AuthenticatedClient(site.url, site.require_key(), httpx_args={"trust_env": False})

    def operation(module):
        def call(*path, refused=None, **options):
            reply = importlib.import_module(module).sync_detailed(*path, client=client, **options)
            assert (reply.parsed.status if isinstance(reply.parsed, models.Problem) else None) == refused, reply.content
            return reply.parsed

        return call

    def submit(query="Tell me about the tower", **more):
        request = {"query": query, "sources": {"collections": ["facts"]}, **more}
        return api.create_job(body=models.JobRequest.from_dict(request)).id

    modules = [own.name for own in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")]
    api = SimpleNamespace(**{name.split(".")[-1]: operation(name) for name in modules if name.count(".") == 3})
    api.submit, api.settled = submit, lambda job: api.get_job(job, wait=60).status
    # For what the generator cannot send or parse: files, and replies that are not JSON.
    with client.get_httpx_client() as api.http:
        yield api


def test_it_submits_polls_lists_and_reads_all_that_a_job_produced(api, models):
    assert api.healthz().status == api.readyz().status == "ok"
    sources = models.Sources(collections=["facts"], web=[], urls=[])
    request = models.JobRequest(query="Tell me about the tower", sources=sources)
    job, again = [api.create_job(body=request, idempotency_key="once").id for _ in range(2)]
    assert job == again and api.settled(job) == "completed"
    assert api.get_job(job).stop_reason is models.StopReason.COVERAGE_MET
    assert api.get_plan(job).subtasks[1].answer == "Ilse Varn"
    report = api.get_report(job)
    citation = report.citations[0]
    assert report.claims[0].citations == [citation.id]
    assert api.get_source(job, citation.source_id).text[citation.start : citation.end] == citation.quote
    assert citation.quote == "The tower is Skarn."
    assert citation.source_id in [source.id for source in api.list_sources(job).items]
    assert [finding.answer for finding in api.list_findings(job).items] == ["Skarn", "Ilse Varn"]
    assert api.get_coverage(job).iterations[-1].rules == ["coverage_met"]
    events = api.list_events(job, limit=1000).items
    stream = api.http.get(f"/v1/jobs/{job}/events", headers={"Accept": "text/event-stream", "Last-Event-ID": "2"})
    assert [line for line in stream.iter_lines() if line.startswith("id:")] == [f"id: {own.seq}" for own in events[2:]]
    for form, part in {"markdown": b"The tower is Skarn.", "html": b"<html", "docx": b"word/document.xml"}.items():
        assert part in api.http.get(f"/v1/jobs/{job}/report", params={"format": form}).content

    newer = api.submit()
    assert api.settled(newer) == "completed"
    page = api.list_jobs(status=models.Status.COMPLETED, limit=1)
    assert [own.id for own in page.items + api.list_jobs(cursor=page.next_cursor).items] == [newer, job]
    api.delete_job(job)
    api.get_job(job, refused=404)
    assert "query" in api.create_job(body=models.JobRequest(query=""), refused=422).detail


def test_it_rejects_edits_approves_and_reruns_a_plan(api, models):
    job = api.submit(approval="required", webhook_url=Mock(lambda *_: (200, {})).url)
    assert api.settled(job) == "awaiting_approval"
    api.get_report(job, refused=409)
    api.reject_plan(job, body=models.PlanRejection(feedback="Begin with the tower"))
    assert api.settled(job) == "awaiting_approval"
    version = api.get_plan(job).version
    edited = api.edit_plan(job, body=models.PlanEdit.from_dict({"version": version, "subtasks": [TOWER]}))
    api.approve_plan(job, body=models.PlanApproval(version=version), refused=409)
    api.approve_plan(job, body=models.PlanApproval(version=edited.version))
    assert api.settled(job) == "completed"
    eventually(lambda: any(own.type_ == "job.completed" and own.delivered_at for own in api.list_webhooks(job).items))
    assert api.get_webhook_secret().secret != api.rotate_webhook_secret().secret

    plan = api.get_plan(job).to_dict()
    assert api.settled(api.submit(plan=plan)) == "completed"
    plan["subtasks"].append(KEEPER)
    rerun = api.rerun_job(job, body=models.Rerun.from_dict({"plan": plan})).id
    assert api.settled(rerun) == "awaiting_approval"
    api.approve_plan(rerun, body=models.PlanApproval())
    assert api.settled(rerun) == "completed"
    assert [(own.answer, own.is_reused) for own in api.get_plan(rerun).subtasks] == [
        ("Skarn", True),
        ("Ilse Varn", False),
    ]
    assert api.diff_jobs(job, rerun).subtasks.added == ["keeper"]

    each = KEEPER | {"description": "What is the keeper of {item}?", "for_each": "tower"}
    count = {"id": "count", "description": "How many?", "kind": "compute", "consumes": ["keeper"]}
    listed = api.submit(plan={"subtasks": [TOWER, each, count | {"script": "inputs.keeper.length"}]})
    assert api.settled(listed) == "completed"
    assert {own.id: own.answer for own in api.get_plan(listed).subtasks}["count"] == "1"
    assert any(source.is_derivation for source in api.get_report(listed).sources)


def test_it_pauses_steers_finishes_and_cancels_jobs_and_batches(api, models, site):
    site.model.held.add("keeper")
    job = api.submit()
    eventually(lambda: api.list_findings(job).items)
    assert api.pause_job(job).status == "paused"
    api.steer_job(job, body=models.Steering(guidance="Prefer the newest notes"))
    assert api.resume_job(job).status in ["queued", "running"]
    api.finish_job(job)
    assert api.get_job(job, wait=60).stop_reason == "finished_early"
    assert api.get_report(job).gaps and any("Prefer the newest notes" in prompt for prompt in site.model.prompts)
    assert api.cancel_job(api.submit()).status == "cancelled"
    api.cancel_job(job, refused=409)

    schema = {
        "type": "object",
        "properties": {"keeper": {"type": "string", "description": "What is the keeper of Skarn?"}},
    }
    # A field's question ends with its row's query.
    site.model.replies["research"] = lambda asked, lines: careful("research", asked.removesuffix(" (Skarn)"), lines)
    for row in "ab":
        api.submit("Skarn", batch="towers", metadata={"row": row}, output_schema=schema)
    assert api.cancel_batch("towers").counts["cancelled"] == 2
    site.model.held.clear()
    assert api.retry_batch("towers").total == 2
    eventually(lambda: api.get_batch("towers").counts.to_dict().get("completed") == 2)
    report = api.get_report(api.list_jobs(batch="towers").items[0].id)
    assert (report.output["keeper"], report.output_fields["/keeper"].status) == ("Ilse Varn", "found")
    rows = csv.DictReader(api.export_batch("towers").removeprefix("\ufeff").splitlines())
    assert [(row["row"], row["keeper"]) for row in rows] == [("a", "Ilse Varn"), ("b", "Ilse Varn")]


def test_it_fills_researches_and_deletes_a_collection(api, models):
    assert api.put_collection("notes").documents == 0
    note = models.DocumentInput(id="tower", text="The tower is Holm.")
    assert [api.add_documents("notes", body=note, origin="desk").changed for _ in range(2)] == [1, 0]
    files = [("file", ("old/keeper.md", b"The keeper of Holm is Ada Rusk.")), ("file", ("bad.pdf", b"%PDF-"))]
    upload = models.Upload.from_dict(api.http.post("/v1/collections/notes/documents", files=files).json())
    assert (upload.ids, [file.id for file in upload.failed]) == (["old/keeper.md"], ["bad.pdf"])
    documents = {own.id: own.origin for own in api.list_documents("notes").items}
    assert documents == {"tower": "desk", "old/keeper.md": None}
    job = api.submit(sources={"collections": ["notes"]})
    assert api.settled(job) == "completed" and "Ada Rusk" in api.get_report(job).markdown
    api.delete_document("notes", "old/keeper.md")
    assert [(own.name, own.documents) for own in api.list_collections().items] == [("facts", 2), ("notes", 1)]
    api.delete_collection("notes")
    api.get_collection("notes", refused=404)


def test_it_reads_the_coverage_of_a_deep_job_that_goes_on_learning(api, site):
    gap = {"question": "What is the keeper of Skarn?", "critical": False}
    site.model.replies["coverage"] = lambda *_: {"gaps": [gap], "coverage": 0.95}
    job = api.submit(depth="deep", plan={"subtasks": [TOWER]})
    assert api.settled(job) == "completed"
    assert api.get_coverage(job).iterations[0].should_continue
