"""Which copy of a package `import` gets, worked out from files and held against the real Python."""

import json
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from command import run, run_json
from forged_environments import NEUTRAL, WIDE, Environment, library, only_finding, statuses
from verdicts import write, write_all

VERSION = f"python3.{sys.version_info.minor}"


@pytest.fixture
def env(tmp_path):
    return Environment(tmp_path / "env")


def solver(targets):
    return {"solver/__init__.py": b"", "solver/_C.so": library("_C.so", targets)}


def install_in(site, files):
    record = "".join(f"{path},,\n" for path in files).encode()
    write_all(site, {**files, "solver-1.dist-info/RECORD": record})


def real_venv(folder, **options):
    venv.create(folder, symlinks=True, **options)
    return folder / "lib" / VERSION / "site-packages"


def imported_from(prefix, env):
    script = "import importlib.util as u; print(u.find_spec('solver').origin)"
    done = subprocess.run(
        [prefix / "bin/python", "-c", script], env=env, capture_output=True, text=True, cwd="/"
    )
    return Path(done.stdout.strip()).parent.parent


@pytest.mark.parametrize("sees_system", [False, True])
@pytest.mark.parametrize("others", ["path", "user", "pth", "user pth", "path user"])
def test_the_copy_that_python_imports_is_the_one_examined(tmp_path, others, sees_system):
    """Each copy is built for another GPU, so the verdicts show which one was read."""
    site = real_venv(tmp_path / "venv", system_site_packages=sees_system)
    places = {"path": tmp_path / "path", "user": tmp_path / ".local/lib" / VERSION / "site-packages"}
    places["pth"] = tmp_path / "added"
    gpus = {places["path"]: "7.5", places["user"]: "8.0", places["pth"]: "9.0"}
    for place in others.split():
        install_in(places[place], solver("sm_" + gpus[places[place]].replace(".", "")))
    (site / "more.pth").write_text("../../../../added \n")
    variables = {**NEUTRAL, "HOME": str(tmp_path), "PYTHONPATH": str(places["path"])}
    expected = gpus.get(imported_from(tmp_path / "venv", variables).resolve())
    for gpu in gpus.values():
        done = run("doctor", tmp_path / "venv", "--package", "solver", "--gpu", gpu, env=variables)
        assert done.returncode == (2 if expected is None else gpu != expected), done.stdout


@pytest.mark.parametrize("how", ["found", "named", "by its interpreter", "active", "by --python"])
def test_no_program_or_hook_of_an_environment_is_run(tmp_path, how):
    prefix = tmp_path / ".venv"
    site = real_venv(prefix, system_site_packages=True)
    install_in(site, solver("sm_90"))
    for name in ("hook.pth", "sitecustomize.py"):
        (site / name).write_text(f"import os; os.mkdir({str(tmp_path / 'ran')!r})\n")
    arguments = {
        "named": [prefix],
        "by its interpreter": [prefix / "bin/python"],
        "by --python": ["--python", prefix],
    }
    variables = {**NEUTRAL, "VIRTUAL_ENV": str(prefix) if how == "active" else ""}
    report, _ = run_json("doctor", *arguments.get(how, []), "--gpu", "t4", env=variables, cwd=tmp_path)
    assert statuses(report)["solver"] == "broken" and not (tmp_path / "ran").exists()


def test_the_interpreter_of_a_plain_prefix_is_run_only_when_python_names_it(tmp_path):
    install_in(tmp_path / "lib/python3.11/site-packages", solver("sm_90"))
    write(tmp_path, f"#!/bin/sh\nmkdir {tmp_path}/ran".encode(), "bin/python3").chmod(0o755)
    for place in (tmp_path, tmp_path / "bin/python3"):
        assert run("doctor", place, "--gpu", "t4", env=NEUTRAL).returncode == 1
    assert not (tmp_path / "ran").exists()
    run("doctor", "--python", tmp_path / "bin/python3", "--gpu", "t4", env=NEUTRAL)
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize("stale", ["python3.9", "python3.99"])
def test_the_folder_of_another_python_is_not_read(tmp_path, stale):
    install_in(real_venv(tmp_path), solver("sm_90"))
    install_in(tmp_path / "lib" / stale / "site-packages", solver("sm_75"))
    assert [run("doctor", tmp_path, "--gpu", gpu, env=NEUTRAL).returncode for gpu in ("9.0", "7.5")] == [0, 1]


HIDERS = {
    "a build for the CPU": {
        "solver/__init__.py": b"",
        "solver_cpu-1.dist-info/RECORD": b"solver/__init__.py,,",
    },
    "the same distribution": {
        "solver/__init__.py": b"",
        "solver-2.dist-info/RECORD": b"solver/__init__.py,,",
    },
    "a checkout": {"solver/__init__.py": b""},
    "a script": {"solver.py": b""},
}


@pytest.mark.parametrize("hider", HIDERS)
def test_a_hidden_gpu_build_is_an_error_that_names_what_hides_it(env, tmp_path, hider):
    env.install("solver", "1", solver(WIDE))
    first = write_all(tmp_path / "first", HIDERS[hider])
    finding = only_finding(env.doctor(env={"PYTHONPATH": str(first)}), "shadowed-package")
    assert f"{first}/solver" in finding["message"] and "PYTHONPATH" in finding["command"]


def test_a_folder_that_is_no_package_hides_nothing(env, tmp_path):
    env.install("solver", "1", solver(WIDE))
    first = write_all(tmp_path / "first", {"solver/notes.txt": b""})
    assert env.doctor(env={"PYTHONPATH": str(first)})["findings"] == []


def test_a_checkout_with_gpu_code_is_examined_in_place_of_the_installed_copy(env, tmp_path):
    env.install("solver", "1", solver(WIDE))
    variables = {"PYTHONPATH": str(write_all(tmp_path / "checkout", solver("sm_90")))}
    assert [env.doctor(gpu=gpu, env=variables)["exit"] for gpu in ("H100", "A100")] == [0, 1]


@pytest.mark.parametrize("hook", ["solver.pth", "__editable___solver_finder.py"])
def test_an_editable_package_is_read_where_its_hook_points(env, tmp_path, hook):
    write_all(tmp_path / "project/python", solver("sm_90"))
    text = (
        f"{tmp_path}/project/python"
        if hook.endswith(".pth")
        else f"MAPPING = {{'solver': '{tmp_path}/project/python/solver'}}"
    )
    origin = {"url": (tmp_path / "project").as_uri(), "dir_info": {"editable": True}}
    (env.install("other-name", "1", {hook: text.encode()}) / "direct_url.json").write_text(json.dumps(origin))
    only_finding(env.doctor(), "no-code")
    assert env.run("check", "--package", "solver", "--python", env.prefix, "--gpu", "A100").returncode == 1


@pytest.mark.parametrize("name", ["cuda_solver", "libnbody", "libcuml-cu12", "nvidia-curious"])
def test_a_name_like_a_vendors_hides_no_package(env, name):
    env.install_torch()
    env.install(name, "1", solver("sm_70"))
    assert statuses(env.doctor())[name.replace("_", "-")] == "broken"


def test_packages_that_only_require_each_other_are_examined(env):
    env.install_torch()
    env.install("front", "1", requires=["solver"])
    env.install("solver", "1", solver("sm_70"), requires=["front"])
    assert statuses(env.doctor()) == {"torch": "ok", "solver": "broken"}


def test_check_and_doctor_know_the_same_conda_packages(tmp_path):
    env = Environment(tmp_path / "env", "conda")
    env.conda_install("libsolver", "1", {"lib/libsolver.so": library("libsolver.so", "sm_70")})
    assert env.doctor("--package", "libsolver")["exit"] == 1
    assert env.run("check", "--package", "libsolver", "--python", env.prefix, "--gpu", "A100").returncode == 1


@pytest.mark.parametrize(
    "line", ["./solver/_C.so,,", '"solver//_C.so",,', "solver\\_C.so,,", "x/../solver/_C.so"]
)
def test_every_command_reads_a_record_alike(env, line):
    files = {"solver/_C.so": library("_C.so", "sm_80 sm_90")}
    (env.install("solver", "1", files) / "RECORD").write_text(f"{line}\r\nsolver-1.dist-info/RECORD,,\r\n")
    checked, _ = run_json("check", env.prefix, "--gpu", "A100")
    slimmed, _ = run_json("slim", env.prefix, "--gpu", "A100", "--dry-run")
    assert [each["package"] for each in checked["results"] + slimmed["files"]] == ["solver", "solver"]
    assert statuses(env.doctor(gpu="T4")) == {"solver": "broken"}
