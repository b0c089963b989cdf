import subprocess
import sys

from harness import ROOT


def test_a_client_generated_from_the_description_submits_and_polls(service, tmp_path, monkeypatch):
    generate = ["generate", "--path", ROOT / "openapi.yaml", "--meta", "none", "--output-path", tmp_path / "generated"]
    done = subprocess.run([sys.executable, "-m", "openapi_python_client", *generate], capture_output=True, text=True)
    assert done.returncode == 0 and "will not be generated" not in done.stdout + done.stderr, done
    monkeypatch.syspath_prepend(tmp_path)
    from generated import AuthenticatedClient
    from generated.api.jobs import create_job, get_job
    from generated.api.results import get_plan, get_report
    from generated.models import JobRequest, Sources

    client = AuthenticatedClient(service.url, service.require_key())
    request = JobRequest(query="Tell me about the tower", sources=Sources(collections=["facts"]))
    job = create_job.sync(client=client, body=request)
    assert get_job.sync(job.id, client=client, wait=60).status == "completed"
    assert get_plan.sync(job.id, client=client).subtasks[1].answer == "Ilse Varn"
    assert get_report.sync(job.id, client=client).citations[0].quote == "The tower is Skarn."
