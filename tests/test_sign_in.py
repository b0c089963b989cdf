"""Signing in through oidc-provider-mock, in Chromium."""

import base64
import hashlib
import re
import subprocess
import threading
from urllib.parse import parse_qsl, urlencode, urlsplit

import flask
import oidc_provider_mock
import pytest
from harness import BINARY, Service, eventually
from playwright.sync_api import expect
from werkzeug.serving import make_server

SECRET = "SECRET-of-the-client"
PEOPLE = {
    "root": {"name": "<b>Root</b>", "groups": ["staff", "ops"], "org": {"unit": "north"}},
    "analyst": {"groups": ["staff"], "org": {"unit": ["north", "south"]}},
    "auditor": {"groups": "audit", "email": "audit@corp.example", "email_verified": True, "org": {"unit": "south"}},
    "guest": {"groups": ["visitors"], "email": "audit@corp.example", "email_verified": False},
}


def provider_app():
    return oidc_provider_mock.app(
        require_nonce=True, user_claims=[oidc_provider_mock.User(sub=sub, claims=own) for sub, own in PEOPLE.items()]
    )


class Provider:
    """Keeps what each path was last sent, and gave. `replies` stands in for a path's own."""

    def __init__(self):
        self.app, self.sent, self.gave, self.replies = provider_app(), {}, {}, {}
        self.app.after_request(self.watch)
        # Another loopback address is another site, so the cookies are held to the rules that they meet in earnest.
        self.server = make_server("127.0.0.10", 0, self.app, threaded=True)
        self.url = f"http://127.0.0.10:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def watch(self, response):
        path = flask.request.path
        self.sent[path], self.gave[path] = flask.request.values.to_dict(), response.get_json(silent=True)
        if response.mimetype == "text/html":
            # Its style sheet is on a CDN.
            response.set_data(re.sub(rb"<link[^>]*>", b"", response.get_data()))
        return flask.make_response(self.replies.get(path, response))


@pytest.fixture
def provider(site, monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    provider = Provider()
    site.variables |= {
        "INQUIRO_PUBLIC_URL": site.url,
        "INQUIRO_OIDC_ISSUER": provider.url,
        "INQUIRO_OIDC_CLIENT_ID": "inquiro",
        "INQUIRO_OIDC_CLIENT_SECRET": SECRET,
        "INQUIRO_OIDC_ADMINS": "ops",
        "INQUIRO_OIDC_MEMBERS": "research, staff",
        "INQUIRO_OIDC_READERS": "audit",
    }
    yield provider
    provider.server.shutdown()


@pytest.fixture
def second_node(site, provider):
    node = Service(site.folder)
    yield node
    node.stop()


def authorize(page, person):
    page.get_by_placeholder("sub").fill(person)
    page.get_by_role("button", name="Authorize").click()
    expect(page).to_have_url(re.compile(r"^http://127\.0\.0\.1:"))


def sign_in(page, site, person):
    page.context.clear_cookies()
    page.goto(f"{site.url}/auth/sign-in")
    authorize(page, person)
    return me(page, site)


def me(page, node):
    reply = page.request.get(f"{node.url}/v1/me")
    return reply.json() if reply.ok else reply.json()["code"]


def sql(site, statement):
    socket = (site.folder / "data/postgres/data/postmaster.pid").read_text().splitlines()[4]
    url = f"postgres://inquiro@/postgres?host={socket}"
    return subprocess.check_output(["psql", "-XAtc", statement, url], text=True)


def test_a_person_signs_in_works_on_any_node_and_signs_out(site, provider, second_node, page, capfd):
    site.start(RUST_LOG="debug")
    second_node.start(**site.variables)
    assert me(page, site) == "missing_key"
    page.goto(f"{site.url}/#/collections")
    page.evaluate("localStorage.setItem('inquiro.key', 'inq_stale')")
    page.get_by_role("button", name="Continue with your company account").click()
    authorize(page, "root")
    expect(page.get_by_role("heading", name="Collections")).to_be_visible()
    assert me(page, site) == me(page, second_node) == {"tenant": "default", "role": "admin", "name": "<b>Root</b>"}
    assert page.request.get(f"{site.url}/metrics").status == 401
    assert page.evaluate("fetch('v1/collections/mine', {method: 'PUT'}).then(reply => reply.status)") == 201

    asked, exchanged = provider.sent["/oauth2/authorize"], provider.sent["/oauth2/token"]
    proof = base64.urlsafe_b64encode(hashlib.sha256(exchanged["code_verifier"].encode()).digest()).rstrip(b"=")
    assert (asked["code_challenge_method"], asked["code_challenge"]) == ("S256", proof.decode())
    [cookie] = page.context.cookies(site.url)
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Lax")
    stored = sql(site, "select * from sessions")

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert page.context.cookies(site.url) == []
    page.context.add_cookies([cookie])
    assert me(page, second_node) == "session_ended"
    page.reload()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()

    said, tokens = stored + capfd.readouterr().err, provider.gave["/oauth2/token"]
    assert "signed in" in said
    for secret in [SECRET, cookie["value"], exchanged["code_verifier"], tokens["id_token"], tokens["access_token"]]:
        assert secret not in said


def test_claims_give_the_role_and_the_tenant_and_nobody_else_gets_in(site, provider, page):
    site.start()
    assert sign_in(page, site, "guest") == "missing_key"
    expect(page.get_by_text("nothing in your “groups”")).to_be_visible()
    assert sign_in(page, site, "stranger") == "missing_key"
    assert sign_in(page, site, "analyst") == {"tenant": "default", "role": "member", "name": "analyst"}
    assert sign_in(page, site, "auditor")["role"] == "reader"
    assert page.request.put(f"{site.url}/v1/collections/x", headers={"Origin": site.url}).json()["code"] == "wrong_role"

    site.stop()
    site.start(INQUIRO_OIDC_READERS="*", INQUIRO_OIDC_TENANT_CLAIM="org.unit")
    assert me(page, site) == "session_ended"
    assert sign_in(page, site, "root")["tenant"] == "north"
    assert sign_in(page, site, "analyst") == sign_in(page, site, "stranger") == "missing_key"
    expect(page.get_by_text("must name exactly one tenant")).to_be_visible()
    # What the ID token lacks is asked of UserInfo, whose answer counts only for the same person.
    provider.replies["/userinfo"] = {"sub": "stranger", "org": {"unit": "west"}}
    assert sign_in(page, site, "stranger") == {"tenant": "west", "role": "reader", "name": "stranger"}
    assert sign_in(page, site, "guest") == "missing_key"

    site.stop()
    site.start(INQUIRO_OIDC_ROLE_CLAIM="email", INQUIRO_OIDC_READERS="audit@corp.example", INQUIRO_OIDC_TENANT_CLAIM="")
    assert sign_in(page, site, "auditor")["role"] == "reader"
    assert sign_in(page, site, "guest") == "missing_key"


def test_no_other_page_acts_with_a_session_and_it_expires(site, provider, page):
    site.start(INQUIRO_SWEEP_SECONDS="1", INQUIRO_SESSION_HOURS="2")
    sign_in(page, site, "root")
    # The same host on another port is the same site, so the browser does send the cookie.
    page.goto(site.variables["INQUIRO_BRAVE_URL"])
    for path in ["v1/webhook-secret/rotate", "v1/jobs", "auth/sign-out"]:
        url = f"{site.url}/{path}"
        page.evaluate("url => fetch(url, {method: 'POST', mode: 'no-cors', credentials: 'include'})", url)
        for headers in [{}, {"Origin": "null"}, {"Origin": provider.url}]:
            assert page.request.post(url, headers=headers).json()["code"] == "foreign_origin"
    assert (me(page, site)["role"], sql(site, "select count(*) from webhook_secrets")) == ("admin", "0\n")

    assert sql(site, "select round(extract(epoch from expires_at - now()) / 3600) from sessions") == "2\n"
    sql(site, "update sessions set expires_at = now()")
    assert me(page, site) == "session_ended"
    eventually(lambda: sql(site, "select count(*) from sessions") == "0\n")


def test_an_answer_that_is_not_for_this_browser_or_not_from_the_provider_is_refused(site, provider, page, capfd):
    def refusal(person="root", **changed):
        page.goto(f"{site.url}/auth/sign-in")
        url = urlsplit(page.url)
        page.goto(url._replace(query=urlencode(dict(parse_qsl(url.query)) | changed)).geturl())
        authorize(page, person) if person else page.get_by_role("button", name="Deny").click()
        expect(page.get_by_role("heading")).to_have_text("You are not signed in")
        assert me(page, site) == "missing_key"
        return page.locator("article").inner_text()

    site.start()
    assert "access_denied" in refusal(person=None)
    assert "not begun in this browser" in refusal(state="another")
    assert "did not pass its checks" in refusal(nonce="another")
    issued = provider.gave["/oauth2/token"]
    provider.replies["/oauth2/token"] = issued
    assert "did not pass its checks" in refusal()
    provider.replies["/oauth2/token"] = {"error": "invalid_client", "error_description": SECRET}, 401
    assert "did not confirm" in refusal()

    site.stop()
    [own], [other] = provider.gave["/jwks"]["keys"], provider_app().test_client().get("/jwks").json["keys"]
    provider.replies = {"/jwks": {"keys": [own | {"n": other["n"]}]}}
    site.start()
    assert "did not pass its checks" in refusal()
    log = capfd.readouterr().err
    assert all(cause in log for cause in ["nonce mismatch", "invalid_client", "Signature verification failed"]), log
    assert SECRET not in log and issued["id_token"] not in log


def test_behind_tls_the_cookie_is_for_this_host_alone_and_the_redirect_keeps_the_path(site, provider, page):
    site.start(INQUIRO_PUBLIC_URL="https://research.example/inquiro")
    headers = page.request.get(f"{site.url}/auth/sign-in", max_redirects=0).headers
    assert headers["set-cookie"].startswith("__Host-") and "; Secure" in headers["set-cookie"]
    asked = dict(parse_qsl(urlsplit(headers["location"]).query))
    assert asked["redirect_uri"] == "https://research.example/inquiro/auth/callback"


def test_doctor_tries_the_provider_and_half_a_set_up_does_not_start(site, provider):
    def run(*command, **changed):
        variables = site.variables | changed
        done = subprocess.run([BINARY, *command], env=variables, capture_output=True, text=True, timeout=90)
        assert SECRET not in done.stdout + done.stderr
        return done

    assert re.search(f"ok    sign-in: .* {site.url}/auth/callback", run("doctor").stdout)
    assert re.search("FAIL  sign-in: .*unexpected issuer", run("doctor", INQUIRO_OIDC_ISSUER=f"{provider.url}/").stdout)
    for changed, cause in [
        ({"INQUIRO_OIDC_ISSUER": ""}, "needs INQUIRO_OIDC_ISSUER"),
        ({"INQUIRO_OIDC_CLIENT_ID": ""}, "needs INQUIRO_OIDC_CLIENT_ID"),
        ({"INQUIRO_PUBLIC_URL": ""}, "needs INQUIRO_PUBLIC_URL"),
        ({"INQUIRO_PUBLIC_URL": "http://research.example"}, "INQUIRO_PUBLIC_URL must be an https URL"),
        ({f"INQUIRO_OIDC_{role}": "" for role in ["ADMINS", "MEMBERS", "READERS"]}, "who gets in"),
        ({"INQUIRO_OIDC_TENANT": "a", "INQUIRO_OIDC_TENANT_CLAIM": "b"}, "not both"),
    ]:
        refused = run("serve", "--listen", "127.0.0.1:0", **changed)
        assert refused.returncode == 2 and cause in refused.stderr, refused.stderr
