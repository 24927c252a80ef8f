"""The Python package, installed outside the checkout. KERNFIT_PYTHONS may list more interpreters to try."""

import os
import platform
import sys

import pytest
from command import ROOT
from installing import CONSUMER, DEMO, assert_has_notices, assert_runs_with_libc_alone, head_commit, output_of
from watching import assert_watches

PYTHONS = [sys.executable, *os.environ.get("KERNFIT_PYTHONS", "").split()]
PARALLEL = {"CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count())}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source archive, which so is tested too."""
    folder = tmp_path_factory.mktemp("dist")
    output_of(sys.executable, "-m", "build", "--outdir", folder, ROOT, env=PARALLEL)
    (built,) = folder.glob("*.whl")
    return built


def install(folder, *what, python=sys.executable):
    output_of(python, "-m", "venv", "--without-pip", folder)
    output_of(sys.executable, "-m", "pip", "--python", folder, "install", *what, env=PARALLEL)


def assert_script_runs(python, **options):
    assert output_of(python, CONSUMER / "check.py", DEMO, **options).splitlines() == [
        "native jit fails",
        "sm_75 sm_80 sm_90 compute_90",
        "80-real",
        "none",
    ]


@pytest.mark.parametrize("python", PYTHONS)
def test_a_virtual_environment(wheel, tmp_path, python):
    assert wheel.name.endswith(f"-py3-none-linux_{platform.machine()}.whl")
    install(tmp_path, "--no-index", wheel, python=python)
    assert_script_runs(tmp_path / "bin/python")
    commands = [tmp_path / "bin/kernfit", *tmp_path.glob("lib/*/site-packages/kernfit/bin/kernfit")]
    assert len(commands) == 2
    for command in commands:
        assert_runs_with_libc_alone(command, tmp_path)
        assert_watches(command, tmp_path)
    for command in ([tmp_path / "bin/kernfit"], [tmp_path / "bin/python", "-m", "kernfit"]):
        assert str(tmp_path) in output_of(
            *command, "check", "--package", "kernfit", "--gpu", "h100", "--json"
        )
    assert_has_notices(next(tmp_path.glob("lib/*/site-packages/kernfit-*/licenses/third-party")))
    assert (tmp_path / "share/man/man1/kernfit.1").exists()


def test_a_target_folder(wheel, tmp_path):
    output_of(sys.executable, "-m", "pip", "install", "--no-index", "--target", tmp_path, wheel)
    assert_script_runs(sys.executable, env={"PYTHONPATH": str(tmp_path)})
    assert_runs_with_libc_alone(tmp_path / "bin/kernfit", tmp_path)
    assert_watches(tmp_path / "bin/kernfit", tmp_path)


def test_a_type_checker_sees_the_types(wheel, tmp_path):
    install(tmp_path, "--no-index", wheel)
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", tmp_path / "bin/python"]
    output_of(*mypy, CONSUMER / "check.py", cwd=tmp_path)
    with pytest.raises(AssertionError, match='Unexpected keyword argument "gpus"'):
        output_of(*mypy, "-c", "import kernfit; kernfit.check('x', gpus='h100')", cwd=tmp_path)


def test_a_git_url(tmp_path):
    unoptimised = "--config-settings=cmake.define.CMAKE_C_FLAGS_RELEASE=-O0"  # to save time
    install(tmp_path, "--no-cache-dir", unoptimised, f"git+{ROOT.as_uri()}@{head_commit()}")
    assert_script_runs(tmp_path / "bin/python")
    assert_runs_with_libc_alone(tmp_path / "bin/kernfit", tmp_path)
