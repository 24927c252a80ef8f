"""A cure is the same in every form of a report, and a shell takes its words as they are."""

import html
import re
import shlex
import subprocess

import pytest
from command import run, run_json
from forged_environments import NEUTRAL, Environment, library, only_finding
from verdicts import write, write_all


@pytest.fixture
def env(tmp_path):
    return Environment(tmp_path / "env")


def install_newer_ptx(env, target):
    env.install("solver", "1", {"solver/libsolver.so": library("libsolver.so", target, toolkit="12.9")})
    return env.site / "solver/libsolver.so"


def test_doctor_words_a_change_of_driver_as_check_does(env):
    path = install_newer_ptx(env, "compute_60")
    setup = ("--gpu", "GTX 1080", "--driver", "550")
    clause = re.search(
        r"pdate the driver to .*? the last for this GPU\.", env.run("check", path, *setup).stdout, re.S
    )
    wanted = " ".join(clause[0].split())
    assert "Go no further than R580" in wanted
    env.install_torch("2.7.1", "compute_60", files={"torch/lib/libtorch_cuda.so": path.read_bytes()})
    with_command, without = (
        only_finding(env.doctor(*setup[2:], "--package", name, gpu=setup[1]), "driver-too-old")
        for name in ("torch", "solver")
    )
    assert (
        with_command["fix"].startswith(f"U{wanted} Or, with this driver: install ")
        and with_command["command"]
    )
    assert without["fix"].startswith(f"U{wanted}")


def test_a_driver_that_predates_an_old_gpu_is_not_updated_past_its_last(env):
    env.install_torch(targets="sm_70")
    for report in (
        env.doctor("--driver", "375", gpu="V100"),
        run_json("explain", "torch 2.6.0 on V100 driver 375")[0],
    ):
        assert "Go no further than R580" in report["findings"][0]["fix"]


def test_text_json_and_page_give_the_same_cures(tmp_path):
    env = Environment(tmp_path / "it's <mine> & $HOME")
    path = install_newer_ptx(env, "compute_80")
    env.install_torch(targets=None)
    options = ("--gpu", "H100", "--driver", "12.4")
    report = run_json("doctor", env.prefix, *options, env=NEUTRAL)[0]
    run("doctor", env.prefix, *options, "--html", tmp_path / "page.html", env=NEUTRAL)
    page = (tmp_path / "page.html").read_text()
    shown = {html.unescape(each) for each in re.findall(r"<pre class=command>(.*?)</pre>", page)}
    (command,) = (each["command"] for each in report["findings"] if each["command"])
    (offer,) = (each["alternative"] for each in report["findings"] if each["alternative"])
    repair = offer[offer.index("kernfit repair") :]
    assert shown == {command, repair} and command in report["text"] and offer in report["text"]
    assert shlex.split(command)[0] == str(env.prefix / "bin/python")
    assert [repair] == run_json("check", path, *options)[0]["repair_commands"]


@pytest.mark.parametrize("earlier", ["", "/opt/lib"])
def test_a_folder_is_put_first_in_a_real_shell(tmp_path, earlier):
    env = Environment(tmp_path / "it's $(mine) `too`")
    env.install(
        "solver", "1", {"solver/libsolver.so": library("libsolver.so", "sm_80", needs=["libcublas.so.12"])}
    )
    env.install_wheel_of("nvidia-cublas-cu12", "12.4.1", "libcublas.so.12", "cublas")
    command = only_finding(env.doctor(), "missing-library")["command"]
    done = subprocess.run(
        ["/bin/sh", "-c", f'{command} && printf %s "$LD_LIBRARY_PATH"'],
        env={"LD_LIBRARY_PATH": earlier},
        capture_output=True,
        text=True,
    )
    assert done.stdout.split(":") == [str(env.site / "nvidia/cublas/lib"), *filter(None, [earlier])]


@pytest.fixture
def root(tmp_path):
    """It has none of this machine's CUDA."""
    write(tmp_path / "my root", b"ID=debian\n", "etc/os-release")
    (tmp_path / "my root/usr/bin").mkdir(parents=True)
    return tmp_path / "my root"


def install_solver(env, targets, needs=()):
    env.install(
        "solver", "1", {"solver/__init__.py": b"", "solver/_C.so": library("_C.so", targets, needs=needs)}
    )


@pytest.mark.parametrize(("gpu", "versions"), [("A100", "==9.*"), ("V100", "<9.11,==9.*")])
def test_a_missing_cudnn_is_one_that_serves_the_gpu(root, gpu, versions):
    needs = ["liba.so", "libb.so", "libcudart.so.12", "libcudnn.so.9"]
    install_solver(Environment(root / "opt/venv"), "sm_70 sm_80", needs)
    (finding,) = run_json("doctor", root, "--gpu", gpu, env=NEUTRAL)[0]["findings"]
    assert "needs libcudart.so.12, libcudnn.so.9, liba.so and 1 more" in finding["message"]
    install_solver(Environment(root / "opt/other"), "sm_70 sm_80", needs[2:])
    (finding,) = run_json("doctor", root / "opt/other", "--gpu", gpu, env=NEUTRAL)[0]["findings"]
    assert f"nvidia-cudnn-cu12{versions}" in shlex.split(finding["command"])


def test_each_environment_of_a_root_gets_a_command_that_stays_inside_it(root, tmp_path):
    Environment(root / "opt/one").install_torch(targets=None)
    Environment(root / "opt/two", "uv").install_torch(targets=None)
    report = run_json("doctor", root, "--gpu", "A100", env=NEUTRAL)[0]
    assert [each["environment"] for each in report["packages"]] == ["/opt/one", "/opt/two"]
    commands = {each["environment"]: shlex.split(each["command"])[:3] for each in report["findings"]}
    assert commands == {
        "/opt/one": ["chroot", str(root), "/opt/one/bin/python"],
        "/opt/two": ["chroot", str(root), "uv"],
    }
    run("doctor", root, "--gpu", "A100", "--html", tmp_path / "page.html", env=NEUTRAL)
    for form in (report["text"], (tmp_path / "page.html").read_text()):
        assert "root's /opt/one" in form and "root's /opt/two" in form


def test_the_cure_of_a_hidden_build_keeps_the_rest_of_pythonpath(env, tmp_path):
    install_solver(env, "sm_80")
    first = write_all(tmp_path / "first", {"solver.py": b""})
    finding = only_finding(env.doctor(env={"PYTHONPATH": f"/opt/a:{first}/:/opt/b"}), "shadowed-package")
    assert finding["command"] == "export PYTHONPATH=/opt/a:/opt/b" and f"{first}/" in finding["message"]


def test_the_users_site_that_hides_a_conda_environments_build_is_left_out(tmp_path):
    env = Environment(tmp_path / "env", "conda")
    install_solver(env, "sm_80")
    write_all(tmp_path / ".local/lib/python3.11/site-packages", {"solver.py": b""})
    finding = only_finding(env.doctor(env={"HOME": str(tmp_path)}), "shadowed-package")
    assert finding["command"] == "export PYTHONNOUSERSITE=1"
    assert env.doctor(env={"HOME": str(tmp_path), "PYTHONNOUSERSITE": "1"})["ok"]


def test_a_damaged_library_outside_the_environment_is_named(env, tmp_path):
    install_solver(env, "sm_80", ["libhelper.so.1"])
    path = write(tmp_path / "lib", library("libhelper.so.1")[:200], "libhelper.so.1")
    variables = {"LD_LIBRARY_PATH": str(path.parent)}
    finding = only_finding(env.doctor(env=variables), "missing-library")
    assert f"stops at {path}" in finding["message"] and not env.loads("solver/_C.so", variables)


def test_what_cannot_be_read_is_no_pass(tmp_path):
    env = Environment(tmp_path / "env", "conda")
    (env.prefix / "conda-meta/pytorch-2.6.0-0.json").write_text(
        '{"name": "pytorch", "files": ["lib/libtorch_cuda.so'
    )
    report = env.doctor()
    assert report["exit"] == 2 and "cannot tell" in report["text"] and "No package here" not in report["text"]
