"""The service behind a real nginx on the same machine."""

import subprocess
import urllib.error

import pytest
from harness import eventually
from stub import free_port

USUAL = "proxy_http_version 1.1; proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;"


@pytest.mark.parametrize("directives", ["", USUAL], ids=["defaults", "usual"])
def test_a_request_through_nginx_needs_a_key(service, tmp_path, directives):
    port = free_port()
    folders = "".join(f"{kind}_temp_path temp;" for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"])
    server = f"server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass {service.url}; {directives} }} }}"
    settings = tmp_path / "nginx.conf"
    settings.write_text(f"daemon off; pid nginx.pid; events {{}} http {{ access_log off; {folders} {server} }}")
    nginx = subprocess.Popen(["nginx", "-p", tmp_path, "-c", settings, "-e", "stderr"])
    try:
        service.url = f"http://127.0.0.1:{port}"
        eventually(service.is_ready)
        with pytest.raises(urllib.error.HTTPError, match="403") as refusal:
            service.call("collections")
        assert b"through a proxy" in refusal.value.read()
        service.require_key()
        assert service.call("collections")["items"][0]["name"] == "facts"
    finally:
        nginx.terminate()
        nginx.wait(30)
