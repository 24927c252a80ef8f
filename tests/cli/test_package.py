"""--package: an installed distribution and its dependencies, found from their metadata."""

import csv
import json
import os
import shutil
import sys
import sysconfig
import venv
from pathlib import Path

import forge
import pytest
from command import KERNFIT, run, run_json
from installing import output_of
from verdicts import write

NOT_TO_IMPORT = "raise SystemExit('imported')"


class Environment:
    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.folder = folder
        self.site = Path(sysconfig.get_path("purelib", vars={"base": folder}))

    def add_files(self, name, target="sm_90", site=None):
        write(site or self.site, NOT_TO_IMPORT.encode(), f"{name}/__init__.py")
        write(site or self.site, forge.host_object(forge.module(target)), f"{name}/kernels.so")
        return [f"{name}/__init__.py", f"{name}/kernels.so"]

    def install(self, name, *requires, target="sm_90", files=None):
        listed = self.add_files(name, target) if files is None else files
        info = self.site / f"{name}-1.0.dist-info"
        headers = [f"Name: {name}", *(f"Requires-Dist: {each}" for each in requires)]
        write(info, "\r\n".join([*headers, "", "Requires-Dist: prose"]).encode(), "METADATA")
        with (info / "RECORD").open("w", newline="") as record:
            csv.writer(record).writerows((path, "", "") for path in [*listed, f"{info.name}/RECORD"])
        return info

    def check(self, *arguments):
        return run_json("check", "--gpu", "h100", "--python", self.folder, "--package", *arguments)

    def read_for(self, *arguments):
        report, _ = self.check(*arguments)
        assert report["errors"] == []
        return {Path(result["path"]).parent.name for result in report["results"]}


@pytest.fixture
def env(tmp_path):
    return Environment(tmp_path / "env")


def test_a_dependency_decides_the_verdict_and_a_bystander_does_not(env):
    env.install("top", "Mid.Dle>=1", "absent")
    env.install("mid_dle", "low (<2)", "top")
    env.install("low", target="sm_80")
    env.install("prose", target="sm_70")
    report, status = env.check("TOP")
    assert (report["verdict"], status) == ("fails", 1)
    verdicts = {result["package"]: result["verdict"] for result in report["results"]}
    assert verdicts == {"top": "native", "mid_dle": "native", "low": "fails"}
    assert "top requires absent, which is not installed." in report["notes"]


def test_only_a_distributions_own_files_in_a_shared_folder_are_read(env):
    env.install("blas", files=env.add_files("nvidia/blas"))
    env.install("fft", files=env.add_files("nvidia/fft"))
    assert env.read_for("blas") == {"blas"}
    assert env.read_for("blas", "--package", "fft") == env.read_for("nvidia") == {"blas", "fft"}
    assert env.read_for("nvidia", "--exclude", "fft") == {"blas"}


def test_extras_are_followed_only_when_asked_for(env):
    env.install("top", "kit[Fast_Math, b]==1", 'docs; extra == "docs"')
    env.install("kit", 'a; extra == "fast-math"', "b; extra == 'b'", 'c; extra == "c"')
    for name in ("a", "b", "c", "docs"):
        env.install(name)
    assert env.read_for("top") == {"top", "kit", "a", "b"}
    assert env.read_for("top[docs]") == {"top", "kit", "a", "b", "docs"}


MINOR = sys.version_info.minor
MARKERS = {
    'platform_system == "Linux"': True,
    "sys_platform=='win32'": False,
    'sys_platform != "win32" and os_name == "posix"': True,
    'os_name == "nt" and os_name == "nt" or os_name == "posix"': True,
    'os_name == "nt" and (os_name == "nt" or os_name == "posix")': False,
    '"linux" in sys_platform': True,
    'sys_platform not in "linux darwin"': False,
    'python_version < "3.100"': True,
    'python_version < "3.8"': False,
    f'python_version <= "3.{MINOR}"': True,
    f'python_version > "3.{MINOR}.0"': False,
    '"3.8" >= python_version': False,
    f'python_full_version == "3.{MINOR}.*"': True,
    f'python_version != "3.{MINOR}.*"': False,
    'python_version ~= "3.8"': True,
    'python_full_version ~= "3.8.0"': False,
    'platform_python_implementation == "Jython"': False,
    'extra != "x"': True,
    # What cannot be decided is read.
    'future_variable == "x"': True,
    'os_name == "nt" and': True,
    "(" * 10_000 + 'os_name == "nt"' + ")" * 10_000: True,
}


def test_conditions(env):
    env.install("top", *(f"p{number} ; {marker}" for number, marker in enumerate(MARKERS)))
    for number in range(len(MARKERS)):
        env.install(f"p{number}")
    read = env.read_for("top")
    assert {marker: f"p{number}" in read for number, marker in enumerate(MARKERS)} == MARKERS


def test_the_name_that_imports_a_package_also_finds_it(env):
    env.install("cupy_cuda12x", files=env.add_files("cupy"))
    env.install("cupyx")
    assert env.read_for("cupy") == env.read_for("cupy-cuda12x") == {"cupy"}


def test_odd_paths_in_a_record(env, tmp_path):
    outside = [f"../../../bin/{name}" for name in env.add_files("tool", site=env.folder / "bin")]
    absolute = [f"{tmp_path}/{name}" for name in env.add_files("far", site=tmp_path)]
    gone = ["top/__pycache__/gone.pyc", "../../lib/moved.so"]
    env.install("top", files=[*env.add_files('a,"b"'), *outside, *absolute, *gone])
    assert env.read_for("top") == {'a,"b"', "tool", "far"}


def test_a_listed_library_that_is_gone_is_an_error(env):
    env.install("top")
    (env.site / "top/kernels.so").unlink()
    report, status = env.check("top")
    assert status == 2 and [Path(error["path"]).name for error in report["errors"]] == ["kernels.so"]


def test_an_egg_as_a_system_package_manager_leaves_it(env):
    env.add_files("module")
    write(env.site, b"module\n", "top-1.0.egg-info/top_level.txt")
    requires = b'a>=1\n\n[:os_name == "nt"]\nb\n\n[gpu:os_name == "posix"]\nc\n\n[docs]\nd\n'
    write(env.site, requires, "top-1.0.egg-info/requires.txt")
    for name in "abcd":
        env.install(name)
    assert env.read_for("top") == {"module", "a"}
    assert env.read_for("top[gpu]") == {"module", "a", "c"}


def test_a_distribution_whose_files_cannot_be_found_says_so(env):
    write(env.site, b"Name: top\n", "top-1.0.egg-info")
    assert "top does not say which files are its own, so none were read." in env.check("top")[0]["notes"]


def test_an_editable_installation(env, tmp_path):
    project = tmp_path / "my project"
    env.add_files("top", site=project / "src")
    env.add_files("build", site=project)
    origin = {"url": project.as_uri(), "dir_info": {"editable": True}}
    write(env.install("top", files=[]), json.dumps(origin).encode(), "direct_url.json")
    assert env.read_for("top") == {"top"}
    assert any("top is editable" in note for note in env.check("top")[0]["notes"])


def test_an_absent_package_is_an_error_after_the_others_are_reported(env):
    env.install("top")
    report, status = env.check("top", "--package", "torch")
    assert (len(report["results"]), status) == (1, 2)
    ((path, message),) = [error.values() for error in report["errors"]]
    assert path == "torch" and f"not installed for {env.folder}/bin/python" in message


def test_which_python_is_asked(env, tmp_path):
    own = Environment(tmp_path / "own")
    shutil.copy(KERNFIT, own.folder / "bin")
    own.install("both")
    env.install("both")
    env.install("active")
    on_path = {"PATH": f"{env.folder}/bin{os.pathsep}{os.environ['PATH']}"}

    def found_by(command, package):
        return output_of(command, "inspect", "--package", package, env=on_path)

    assert str(env.site) in found_by(KERNFIT, "both")
    assert str(own.site) in found_by(own.folder / "bin/kernfit", "both")
    assert str(env.site) in found_by(own.folder / "bin/kernfit", "active")


def test_what_a_start_up_hook_prints_and_the_current_folder_do_not_matter(env, tmp_path):
    env.install("top")
    write(env.site, b"import sys; print('python=hello', end='')\n", "noisy.pth")
    write(tmp_path, NOT_TO_IMPORT.encode(), "os.py")
    write(tmp_path, b"", "top-0.1.dist-info/RECORD")
    done = run("check", "--package", "top", "--python", env.folder, "--gpu", "h100", cwd=tmp_path)
    assert done.returncode == 0 and ": native" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--package", "torch>=2"], "'torch>=2' is not a package's name"),
        (["--package", "torch", "--python", "/no/python"], "cannot run /no/python: No such file"),
        (["--package", "torch", "--python", "true"], "true does not answer as Python 3 would"),
        (["--python", "python3", "file"], "--python needs --package"),
    ],
)
def test_wrong_calls(arguments, complaint):
    done = run("check", "--gpu", "h100", *arguments, env={"KERNFIT_PYTHON": sys.executable})
    assert (done.returncode, done.stdout) == (2, "") and complaint in done.stderr
