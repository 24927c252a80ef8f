"""Each kind of printed command, run by the real installer on small stand-ins from a loopback index."""

import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import textwrap
from pathlib import Path

import pytest
from command import run_json
from forged_environments import NEUTRAL, library
from stand_ins import LOADS, NEW, OLD, usual_index

PYTHON = Path(sys.executable).resolve()
BYSTANDERS = "numpy==1.26.4 numba==0.60.0 requests==2.32.0 algebra==1.0"


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    made = usual_index(tmp_path_factory.mktemp("index"))
    yield made
    made.close()


class Place:
    """A folder whose environment is at `prefix`. No installer here knows any index but the stand-in."""

    def __init__(self, folder, index, prefix=".venv"):
        self.folder, self.index, self.prefix = folder, index, folder / prefix
        own = {key: value for key, value in os.environ.items() if not key.startswith(("PIP_", "UV_"))}
        self.env = {key: value for key, value in {**own, **NEUTRAL}.items() if value} | {
            "HOME": str(folder / "home"),
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "KERNFIT_DATA": str(index.catalogue),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": f"{index.url}/simple",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "UV_DEFAULT_INDEX": f"{index.url}/simple",
            "UV_PYTHON_DOWNLOADS": "never",
            "no_proxy": "127.0.0.1",
        }

    def shell(self, command, check=True):
        command = re.sub(r"https://[^/]*/whl/", f"{self.index.url}/whl/", command)
        done = subprocess.run(
            ["sh", "-c", command], cwd=self.folder, env=self.env, capture_output=True, text=True
        )
        assert not check or done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
        return done

    def versions(self):
        labels = [each.stem for each in self.prefix.glob("lib/python3*/site-packages/*.dist-info")]
        return dict(label.split("-") for label in labels)

    def doctor(self, gpu):
        return run_json("doctor", self.prefix, "--gpu", gpu, "--driver", "580", env=self.env)

    def cure(self, gpu, imports):
        """Gives what has changed, once the environment is seen to work."""
        before = self.versions()
        report, status = self.doctor(gpu)
        print(report["text"])
        assert status == 1
        self.shell(report["command"])
        report, status = self.doctor(gpu)
        assert status == 0, report["text"]
        if imports:
            self.shell(f"{self.prefix}/bin/python -c 'import {imports}'")
            self.shell(f"{sys.executable} -m uv pip check --python {self.prefix}/bin/python")
        after = self.versions()
        return {name: after.get(name) for name in {*before, *after} if before.get(name) != after.get(name)}


@pytest.fixture(params=["pip", "uv"])
def venv(request, tmp_path, index):
    place = Place(tmp_path, index)
    uses_pip = request.param == "pip"
    place.shell(f"{PYTHON} -m venv .venv" if uses_pip else f"uv venv -p {PYTHON}")
    place.install = lambda words: place.shell(f"{'.venv/bin/pip' if uses_pip else 'uv pip'} install {words}")
    return place


TO_NEWER = {"torch": "2.7.1+cu128", "torchvision": "0.22.1+cu128", "xformers": "0.0.31", "sympy": "1.13.3"}


def test_another_release_takes_along_what_pins_it(venv):
    venv.install(f"torch==2.6.0 torchvision xformers {BYSTANDERS}")
    assert venv.cure("RTX 5090", "torchvision, xformers") == TO_NEWER


def test_another_build_of_the_same_release(venv):
    venv.install(f"torch==2.6.0+cpu torchvision numpy==1.26.4 --extra-index-url {venv.index.url}/whl/cpu")
    assert venv.cure("V100", "torchvision") == {"torch": "2.6.0+cu126", "torchvision": "0.21.0+cu126"}


def test_a_build_whose_version_seems_to_be_installed(venv):
    """Only PyPI has the GPU build here, and 2.5.1+cpu meets torch==2.5.1."""
    venv.index.publish("torch", "2.5.1+cpu", {"torch/lib/libc10.so": library("libc10.so")}, ["numpy"])
    files = {"torch/lib/libtorch_cuda.so": library("libtorch_cuda.so", OLD)}
    venv.index.publish("torch", "2.5.1", files, ["numpy", "sympy==1.13.1"], ["simple"])
    venv.index.describe("torch", "2.5.1", "cu124", "12.4", OLD, ["sympy==1.13.1"])
    venv.install(f"torch==2.5.1+cpu numpy==1.26.4 --extra-index-url {venv.index.url}/whl/cpu")
    assert venv.cure("V100", "torch") == {"torch": "2.5.1", "sympy": "1.13.1"}


def test_a_damaged_file_and_another_package_in_one_command(venv):
    solver = {
        "solver/libsolver.so": library("libsolver.so", NEW),
        "solver/__init__.py": LOADS.format("libsolver.so").encode(),
    }
    venv.index.publish("solver", "1.0", solver, ["numpy"], ["simple"])
    venv.install(f"torch==2.6.0 solver {BYSTANDERS}")
    venv.shell("f=$(echo .venv/lib/*/site-packages/solver/libsolver.so) && rm $f && echo damaged >$f")
    assert venv.cure("RTX 5090", "torch, solver") == {"torch": "2.7.1+cu128", "sympy": "1.13.3"}


def test_a_build_under_another_name(venv):
    for name, targets in {"booster": NEW, "booster-cu12": OLD}.items():
        files = {
            "booster/libboost.so": library("libboost.so", targets),
            "booster/__init__.py": LOADS.format("libboost.so").encode(),
        }
        venv.index.publish(name, "3.5.0", files, ["numpy"], ["simple"])
        venv.index.describe(name, "3.5.0", "-", "12.4", targets)
    venv.install(f"booster {BYSTANDERS}")
    assert venv.cure("V100", "booster") == {"booster": None, "booster_cu12": "3.5.0"}


def write_project(place, more=""):
    wanted = [
        "torch==2.6.0",
        "torchvision",
        "xformers==0.0.29",
        "numba==0.60.0",
        "algebra",
        "requests",
    ]
    start = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"'
    (place.folder / "pyproject.toml").write_text(f"{start}\ndependencies = {json.dumps(wanted)}\n{more}")


@pytest.mark.parametrize("has_sources", [False, True])
def test_a_uv_project_keeps_the_change(tmp_path, index, has_sources):
    place = Place(tmp_path, index)
    sources = f"""
        [tool.uv.sources]
        torch = {{ index = "old" }}
        [[tool.uv.index]]
        name = "old"
        url = "{index.url}/whl/cu126"
        explicit = true
        [[tool.uv.index]]
        url = "{index.url}/simple"
        default = true
    """
    write_project(place, textwrap.dedent(sources) if has_sources else "")
    if has_sources:
        del place.env["UV_DEFAULT_INDEX"]
    place.shell(f"uv sync -p {PYTHON}")
    assert place.cure("RTX 5090", "torchvision, xformers") == TO_NEWER
    cured = place.versions()
    place.shell("uv sync --locked")
    assert place.versions() == cured


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@needs("poetry")
def test_a_poetry_project_keeps_the_change(tmp_path, index):
    place = Place(tmp_path, index)
    source = f'[[tool.poetry.source]]\nname = "main"\nurl = "{index.url}/simple"\n'
    write_project(place, f"[tool.poetry]\npackage-mode = false\n{source}")
    place.shell(f"uv venv -p {PYTHON} && poetry install")
    assert place.cure("RTX 5090", "torchvision, xformers") == TO_NEWER
    cured = place.versions()
    place.shell("poetry check --lock && poetry sync")
    assert place.versions() == cured


def test_a_python_that_the_system_manages(tmp_path, index):
    place = Place(tmp_path, index, "home/.local")
    if (
        "externally-managed"
        not in place.shell("/usr/bin/python3 -m pip install --user numpy", check=False).stderr
    ):
        pytest.skip("the system's Python is not one")
    place.env["PIP_USER"] = "1"  # as for anyone but root
    place.shell("/usr/bin/python3 -m pip install --break-system-packages torch==2.6.0")
    options = [
        "doctor",
        "--python",
        "/usr/bin/python3",
        "--package",
        "torch",
        "--gpu",
        "RTX 5090",
        "--driver",
        "580",
    ]
    place.shell(run_json(*options, env=place.env)[0]["command"])
    assert run_json(*options, env=place.env)[1] == 0 and place.versions()["torch"] == "2.7.1+cu128"


def test_a_rebuild_of_a_project_in_a_subfolder(venv):
    """Its build writes a library for the GPUs that TORCH_CUDA_ARCH_LIST names."""
    source = venv.folder / "repository/csrc/ops"
    source.mkdir(parents=True)
    for archs, targets in {"8.0": "sm_80", "7.0": "sm_70"}.items():
        files = {
            "ops/_C.so": library("_C.so", targets, needs=["libc10.so"]),
            "ops/__init__.py": b"import torch",
        }
        venv.index.publish("ops", "1.0", files, ["torch"], [source / archs])
    (source / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "maker"\nbackend-path = ["."]\n'
    )
    (source / "maker.py").write_text(
        "import glob, os, shutil\n"
        "def build_wheel(folder, config_settings=None, metadata_directory=None):\n"
        "    (wheel,) = glob.glob(os.environ.get('TORCH_CUDA_ARCH_LIST', '8.0') + '/ops/*.whl')\n"
        "    return os.path.basename(shutil.copy(wheel, folder))\n"
    )
    venv.shell(
        "cd repository && git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm a"
    )
    venv.install(f"torch==2.6.0 'git+file://{venv.folder}/repository#subdirectory=csrc/ops' {BYSTANDERS}")
    assert venv.cure("V100", "ops") == {}


def conda_channel(folder):
    """A channel with a solver for two versions of CUDA."""
    packages = {}
    contents = [("cuda-version", version, "0", [], {}) for version in ("12.6", "13.0")]
    for cuda, targets in ((12, OLD), (13, NEW)):
        solver = library("libsolver.so", targets, toolkit=f"{cuda}.0", needs=["libpart.so"], rpath="$ORIGIN")
        files = {"lib/libsolver.so": solver, "lib/libpart.so": library("libpart.so")}
        contents.append(("solver", "1.0", f"cuda{cuda}_0", [f"cuda-version {cuda}.*"], files))
    for name, version, build, depends, files in contents:
        record = {
            "name": name,
            "version": version,
            "build": build,
            "build_number": 0,
            "depends": depends,
            "subdir": "linux-64",
        }
        listed = {"info/index.json": json.dumps(record).encode(), "info/files": "\n".join(files).encode()}
        archive = folder / f"linux-64/{name}-{version}-{build}.tar.bz2"
        archive.parent.mkdir(parents=True, exist_ok=True)
        with tarfile.open(archive, "w:bz2") as package:
            for path, content in {**files, **listed}.items():
                member = tarfile.TarInfo(path)
                member.size = len(content)
                package.addfile(member, io.BytesIO(content))
        packages[archive.name] = record | {
            "size": archive.stat().st_size,
            "sha256": hashlib.sha256(archive.read_bytes()).hexdigest(),
        }
    (folder / "noarch").mkdir(exist_ok=True)
    for subdir, listed in {"linux-64": packages, "noarch": {}}.items():
        (folder / subdir / "repodata.json").write_text(
            json.dumps({"info": {"subdir": subdir}, "packages": listed})
        )


def check_conda_cures(place):
    place.cure("V100", None)
    assert [each.name for each in place.prefix.glob("conda-meta/solver-*")] == ["solver-1.0-cuda12_0.json"]
    place.shell(f"rm {place.prefix}/lib/libpart.so")
    place.cure("V100", None)
    assert (place.prefix / "lib/libpart.so").exists()


@needs("micromamba")
def test_micromamba_keeps_to_the_channel(tmp_path, index):
    conda_channel(index.folder / "lab")
    place = Place(tmp_path, index, "env")
    place.env["MAMBA_NO_RC"] = "true"
    place.shell(
        f"micromamba create -y -p ./env --override-channels -c {index.url}/lab solver cuda-version=13"
    )
    check_conda_cures(place)


@needs("pixi")
def test_pixi_changes_only_that_environment(tmp_path, index):
    conda_channel(index.folder / "lab")
    place = Place(tmp_path, index, ".pixi/envs/gpu")
    (tmp_path / "pixi.toml").write_text(
        f'[workspace]\nchannels = ["{index.url}/lab"]\nplatforms = ["linux-64"]\n'
        '[feature.gpu.dependencies]\nsolver = "*"\ncuda-version = "13.*"\n[environments]\ngpu = ["gpu"]\n'
    )
    place.shell("pixi install -e gpu")
    check_conda_cures(place)
    assert "\n[dependencies]" not in (tmp_path / "pixi.toml").read_text()
