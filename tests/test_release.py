"""What .ci/build-release makes, used outside the checkout by a user who is not root."""

import os
import platform
import pwd
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pip
import pytest
from harness import BINARY, ROOT

ASK = "ask 'Who is the keeper of the Skarn tower?' --docs notes"


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    variables = os.environ | {"PATH": path, "DIST": str(folder), "COMPRESSION": "1"}
    subprocess.run([ROOT / ".ci/build-release", BINARY], env=variables, cwd=folder, check=True)
    return folder


@pytest.fixture
def home(dist):
    # Not tmp_path, which only its owner can enter.
    with tempfile.TemporaryDirectory() as folder:
        home = shutil.copytree(dist, Path(folder), dirs_exist_ok=True)
        (home / "notes").mkdir()
        (home / "notes/tower.md").write_text("The keeper of the Skarn tower is Ilse Varn.")
        yield home


def as_a_user(home, script):
    user = {}
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        subprocess.run(["chown", "-R", "nobody", home], check=True)
    variables = {"PATH": os.environ["PATH"], "HOME": str(home), "INQUIRO_OFFLINE": "1", "INQUIRO_ENCODERS": "off"}
    return subprocess.check_output(["bash", "-ec", script], env=variables, cwd=home, text=True, timeout=300, **user)


def test_the_archive_matches_its_checksum_and_answers_a_question(home):
    checked = as_a_user(home, "shasum --check ./*.sha256")
    assert re.findall(r"\.(\w+): OK", checked) == ["gz", "whl"]
    assert "Ilse Varn. [1]" in as_a_user(home, f"tar -xzf ./*.tar.gz; inquiro-*/inquiro {ASK}")
    files = {file.name for file in home.glob("inquiro-*/*")}
    assert files == {"inquiro", "LICENSE-APACHE", "LICENSE-FONTS", "LICENSE-MIT", "README.md"}
    assert "Bitstream" in next(home.glob("inquiro-*/LICENSE-FONTS")).read_text()


def test_the_wheel_installs_a_command_that_answers_a_question(home):
    # This Python may be out of the user's reach, and the system's may have no pip.
    shutil.copytree(Path(pip.__file__).parent, home / "pip")
    install = "env python3 -m venv --without-pip venv; venv/bin/python -m pip install --no-index ./*.whl"
    assert "Ilse Varn. [1]" in as_a_user(home, f"{install}; venv/bin/inquiro {ASK}")
    assert len(list(home.glob("venv/lib/*/site-packages/inquiro-*/licenses/LICENSE-*"))) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="macOS has no glibc")
def test_the_wheel_is_offered_to_no_system_that_cannot_run_its_binary(dist):
    [wheel] = dist.glob("*.whl")
    tags = re.findall(r"manylinux_2_(\d+)_(\w+)", wheel.name)
    needed = re.findall(r"GLIBC_2\.(\d+)", subprocess.check_output(["objdump", "-p", BINARY], text=True))
    assert min(int(minor) for minor, _ in tags) >= max(map(int, needed))
    assert {machine for _, machine in tags} == {platform.machine()}
