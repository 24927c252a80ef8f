"""A folder that holds a system of its own is judged by its own files, and never by this machine's."""

import re
import shutil
import subprocess

import pytest
from command import run, run_json
from forged_environments import NEUTRAL, WIDE, Environment, library
from verdicts import write


def program(path, *flags):
    path.parent.mkdir(parents=True, exist_ok=True)
    command = ["cc", "-xc", "-", "-xnone", "-o", path, "-Wl,--no-as-needed", *flags]
    subprocess.run(command, input=b"int main() {}", check=True)
    return path


@pytest.fixture
def root(tmp_path):
    """It has a C library, and nothing else."""
    root = tmp_path / "root"
    write(root, b"ID=debian\n", "etc/os-release")
    listed = subprocess.run(
        ["ldd", program(root / "usr/bin/true", "-lm")], capture_output=True, text=True
    ).stdout
    for path in re.findall(r"/\S+", listed):
        (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, root / path[1:])
    return root


def doctor(place, gpu="A100", **variables):
    report, status = run_json("doctor", place, "--gpu", gpu, env={**NEUTRAL, **variables})
    return status, report


def install_solver(prefix, targets=WIDE, needs=(), installer="pip"):
    env = Environment(prefix, installer)
    env.install("solver", "1", {"solver/_C.so": library("_C.so", targets, needs=needs)})
    return env


@pytest.mark.parametrize("below", ["", "opt/venv", "opt/venv/lib/python3.11/site-packages"])
def test_only_the_roots_own_libraries_count(root, tmp_path, below):
    install_solver(root / "opt/venv", needs=["libzstd.so.1"])
    elsewhere = write(tmp_path / "host", library("libzstd.so.1"), "libzstd.so.1").parent
    status, report = doctor(root / below, LD_LIBRARY_PATH=str(elsewhere))
    assert status == 1 and "libzstd.so.1" in report["findings"][0]["message"]
    assert run("check", root / below, "--deps", "--gpu", "A100").returncode != 0
    write(root, library("libzstd.so.1"), "usr/lib/libzstd.so.1")
    assert doctor(root / below)[0] == run("check", root / below, "--deps", "--gpu", "A100").returncode == 0


def test_the_roots_cache_decides_and_its_configuration_stands_in_for_none(root):
    ldconfig = [shutil.which("ldconfig", path="/sbin:/usr/sbin:/usr/bin"), "-r", root]
    install_solver(root / "opt/venv", needs=["libextra.so.1"])
    write(root, library("libextra.so.1"), "opt/extra/libextra.so.1")
    write(root, b"# more\ninclude ld.so.conf.d/*.conf\n", "etc/ld.so.conf")
    assert doctor(root)[0] == 1
    listed = write(root, b"/opt/extra # ours\n", "etc/ld.so.conf.d/extra.conf")
    assert doctor(root)[0] == 0
    subprocess.run(ldconfig, check=True)
    listed.unlink()
    assert doctor(root)[0] == 0
    subprocess.run(ldconfig, check=True)
    assert doctor(root)[0] == 1


@pytest.mark.parametrize("target", ["{}", "../../../../../../../../../../../..{}"])
@pytest.mark.parametrize("place", ["root", "root/usr/local", "root/usr/local/cuda", "."])
def test_no_link_leads_out_of_a_root(root, tmp_path_factory, target, place):
    outside = tmp_path_factory.mktemp("outside")
    write(outside, library("libblas.so", "sm_90"), "libblas.so")
    write(root / str(outside)[1:], library("libblas.so", "sm_75"), "libblas.so")
    (root / "usr/local").mkdir()
    (root / "usr/local/cuda").symlink_to(target.format(outside))
    report, status = run_json("check", root.parent / place, "--gpu", "t4")
    assert (status, len(report["results"])) == (0, 1)


def test_a_loop_of_links_is_passed_over(root):
    (root / "a").symlink_to("/b")
    (root / "b").symlink_to("/a/c")
    (root / "usr/top").symlink_to("/")
    install_solver(root / "opt/venv")
    assert doctor(root)[0] == run("check", root, "--gpu", "A100").returncode == 0


def test_each_environment_and_program_is_found(root):
    install_solver(root / "opt/venv", "sm_80")
    install_solver(root / "opt/conda", "sm_80", installer="conda")
    install_solver(root / "opt/conda/envs/old", "sm_70", installer="conda")
    system = root / "usr/local/lib/python3.11/dist-packages"
    write(system, library("_C.so", "sm_80"), "system/_C.so")
    write(system, b"system/_C.so,,\n", "system-1.dist-info/RECORD")
    engine = write(root, library("libengine.so", "sm_90"), "usr/lib/libengine.so")
    program(root / "app/server", engine)
    write(root, library("libplugin.so", "sm_80"), "usr/lib/plugins/libplugin.so")
    write(root, library("libcublas.so.12", "sm_90"), "usr/local/cuda/lib64/libcublas.so.12")
    status, report = doctor(root)
    assert status == 1 and sorted((each["name"], each["status"]) for each in report["packages"]) == [
        ("/app/server", "broken"),
        ("/usr/lib/plugins", "ok"),
        ("solver", "broken"),
        ("solver", "ok"),
        ("solver", "ok"),
        ("system", "ok"),
    ]
    assert "/opt/conda/envs/old" in report["text"]
