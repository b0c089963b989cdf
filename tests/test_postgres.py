"""Other people's Postgres: a role with few rights, a real PgBouncer, and a restore on another server."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import BINARY, ROOT, Service, eventually
from stub import free_port


class Server:
    """The private cluster of a service that does nothing else."""

    def __init__(self, folder):
        folder.mkdir()
        self.keeper = Service(folder).start()
        self.socket = (folder / "data/postgres/data/postmaster.pid").read_text().splitlines()[4]
        self.sql("create database own", "postgres")

    def url(self, database="own", role="inquiro"):
        return f"postgres://{role}@localhost/{database}?host={self.socket}"

    def sql(self, statement, database="own"):
        return psql(self.url(database), statement)


def psql(url, statement):
    return subprocess.check_output(["psql", "-XAtc", statement, url], text=True).strip()


@pytest.fixture
def server(tmp_path):
    own = Server(tmp_path / "server")
    yield own
    own.keeper.stop()


def refusal(site, url):
    done = subprocess.run([BINARY, "jobs", "list"], env=site.variables | {"DATABASE_URL": url}, capture_output=True)
    assert done.returncode == 1
    return done.stderr.decode()


def test_a_role_that_may_create_nothing_runs_the_service_once_the_owner_has_migrated(server, site):
    server.sql('create role "the node" login; revoke create on schema public from public')
    server.sql("revoke temporary on database own from public; create table theirs ()")
    node = server.url(role="the%20node")
    assert "inquiro migrate --grant" in refusal(site, node)
    site.variables["DATABASE_URL"] = server.url()
    site.run("migrate", "--grant", "the node")
    hook = site.model.url
    site.start(DATABASE_URL=node, INQUIRO_DATABASE_CONNECTIONS="6", INQUIRO_FETCH_ALLOW="127.0.0.1").collect()
    site.require_key()
    jobs = [site.submit(webhook_url=hook) for _ in range(20)]
    assert {site.call(f"jobs/{job}?wait=60")["status"] for job in jobs} == {"completed"}
    site.open(f"/v1/jobs/{jobs[0]}", method="DELETE")
    site.open("/v1/collections/facts", method="DELETE")
    assert int(server.sql("select count(*) from pg_stat_activity where usename = 'the node'")) <= 6
    without = "select string_agg(tablename, ' ') from pg_tables where schemaname = 'public' and not"
    assert (
        server.sql(f"{without} has_table_privilege('the node', schemaname || '.' || tablename, 'select')") == "theirs"
    )


@pytest.fixture
def pooler(server):
    """The address of the database through a pool in each mode."""
    port = free_port()
    # Not tmp_path, which only its owner can enter. As root it runs as the user who can reach Postgres's socket.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        settings = Path(folder, "pgbouncer.ini")
        pools = [
            f"{mode} = host={server.socket} dbname=own user=inquiro pool_mode={mode}"
            for mode in ["session", "transaction"]
        ]
        own = ["listen_addr = 127.0.0.1", f"listen_port = {port}", "auth_type = any", "unix_socket_dir ="]
        settings.write_text("\n".join(["[databases]", *pools, "[pgbouncer]", *own, ""]))
        user = ["--user", Path(server.socket).owner()] if os.geteuid() == 0 else []
        with subprocess.Popen(["pgbouncer", "--quiet", *user, settings]) as process:
            eventually(lambda: subprocess.run(["pg_isready", "-qh", "127.0.0.1", "-p", str(port)]).returncode == 0)
            yield lambda mode: f"postgres://inquiro@127.0.0.1:{port}/{mode}"
            process.terminate()


def test_pgbouncer_works_in_session_mode_and_is_refused_in_transaction_mode_before_anything_is_set(pooler, site):
    assert "transaction mode" in refusal(site, pooler("transaction"))
    left = "select current_setting('jit'), to_regclass('jobs'), (select count(*) from pg_prepared_statements)"
    assert psql(pooler("transaction"), left) == "on||0"
    site.start(DATABASE_URL=pooler("session")).collect().research()


def test_the_documented_backup_is_restored_by_an_ordinary_owner_on_a_server_without_the_old_roles(
    server, site, tmp_path
):
    server.sql("create role node login")
    site.variables["DATABASE_URL"] = server.url()
    site.run("migrate", "--grant", "node")
    report = site.start().collect().call(f"jobs/{(job := site.research())}/report")
    site.stop()
    other = Server(tmp_path / "other")
    try:
        other.sql("create role heir login; alter database own owner to heir")
        [script] = re.findall(r"```sh\n(pg_dump --format.*?)```", (ROOT / "docs/operations.md").read_text(), re.DOTALL)
        urls = {"DATABASE_URL": server.url(), "NEW_DATABASE_URL": other.url(role="heir")}
        subprocess.run(["bash", "-ec", script], env=os.environ | urls, cwd=tmp_path, check=True)
        assert site.start(DATABASE_URL=urls["NEW_DATABASE_URL"]).call(f"jobs/{job}/report") == report
        site.research()
        site.stop()
    finally:
        other.keeper.stop()
