import pytest
from harness import Mock, eventually
from standardwebhooks import Webhook, WebhookVerificationError


def test_the_reference_library_verifies_each_webhook_with_its_tenants_secret_only(site):
    received = []
    receiver = Mock(lambda _path, headers, body: (200, received.append((body, headers))))
    service = site.start(INQUIRO_FETCH_ALLOW="127.0.0.1").collect()
    first = Webhook(service.call("webhook-secret")["secret"])
    job = service.submit(webhook_url=receiver.url, approval="required")
    asking = first.verify(*eventually(lambda: received)[0])
    assert (asking["type"], asking["data"]["id"]) == ("job.awaiting_approval", job)

    second = Webhook(service.call("webhook-secret/rotate", {})["secret"])
    service.call(f"jobs/{job}/approve", {"version": asking["data"]["plan_version"]})
    [ending] = eventually(lambda: received[1:])
    assert [secret.verify(*ending)["data"]["stop_reason"] for secret in [first, second]] == ["coverage_met"] * 2
    service.require_key("other")
    with pytest.raises(WebhookVerificationError):
        Webhook(service.call("webhook-secret")["secret"]).verify(*ending)
