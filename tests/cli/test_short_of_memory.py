"""Each allocation fails in turn. The run must give its usual answer, or say so and exit 2.

Nothing may leak, except that the command exits on the spot when memory runs out.
"""

import gzip
import json
import os
import re
import shutil
import subprocess

import pytest
from archives import Link, ar_of, docker_of, oci_of, tar_of, with_record, zip_of
from command import BUILD
from fake_amd import MI210, add_amd_gpus
from fake_driver import FakeMachine, h200
from fleets import A100, T4, node, node_list, record
from forge import bundle, compress, cubin, elf, module, shared_library, windows_file, without_section_headers
from forged_environments import Environment
from offload import offload_binary
from verdicts import write, write_all

from runtime import SANITIZED

PROGRAMS = BUILD / "tests" / "faults"
MODULES = [module("sm_90 sm_75", "_Z4goodIiEvT_", compression="zstd"), module("sm_80", "_Z3badv")]
PARTIAL = b"".join(MODULES)


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def faults_of(folder, program, arguments, env=None, stdin=os.devnull):
    folder.mkdir()
    with open(stdin) as source:
        done = subprocess.run(
            [PROGRAMS / program, *arguments],
            cwd=folder,
            env={**os.environ, **(env or {})},
            stdin=source,
            capture_output=True,
            check=True,
            preexec_fn=lambda: os.sched_setaffinity(0, [max(os.sched_getaffinity(0))]),
        )
    (usual_status, kept), *runs = [tuple(map(int, line.split())) for line in done.stdout.splitlines()]
    usual = files_in(folder / "0")
    assert usual_status in (0, 1) and usual["out"] and kept == 0, usual["err"]
    assert any(status == 2 for status, _ in runs)
    for number, (status, leaked) in enumerate(runs, 1):
        files = files_in(folder / str(number))
        if (status, leaked, files) == (usual_status, 0, usual):
            continue
        said, printed = files.pop("err"), files.pop("out")
        if status != 2 or leaked or not re.search(b"(?i)(out of|allocate|no) memory", said):
            yield number, status, leaked, said[:300]
        elif "--json" in arguments and printed and not json.loads(printed):
            yield number, "the report is empty"
        elif any(usual.get(name) != data and b"Could not read" not in data for name, data in files.items()):
            yield number, "a file is not whole"
    shutil.rmtree(folder)


@pytest.fixture
def sweep(tmp_path):
    def sweep(line, *, program="kernfit_short_of_memory", **options):
        """In the command line, ./ stands for the test's folder."""
        arguments = [re.sub(r"^\./", f"{tmp_path}/", word) for word in line.split()]
        assert list(faults_of(tmp_path / "runs", program, arguments, **options)) == []

    return sweep


def test_binary_formats(tmp_path, sweep):
    library = shared_library(tmp_path / "lib.so", linked=MODULES, data=compress(cubin("sm_90"), "zstd"))
    files = {
        "stripped": without_section_headers(library.read_bytes()),
        "hip": bundle("gfx90a", version=1),
        "dll": windows_file({".rdata": MODULES[0]}, dll=True),
        "offload": elf([(".llvm.offloading", offload_binary(cubin("sm_90"), "sm_90"))]),
        "ptx": module("compute_80", compression="lz4"),
    }
    write_all(tmp_path / "in", files)
    sweep("inspect ./in --deep --images --kernels --exclude x")


ARCHIVES = {
    "wheel": zip_of(with_record({"lib.so": PARTIAL, "triton/x": b""})),
    "library": ar_of({"a_long_name_of_an_object.o": PARTIAL}),
    "docker": docker_of({"a": PARTIAL, "b": Link("a", hard=True)}, {".wh.a": b""}),
    "oci": oci_of(with_record({"lib.so": PARTIAL})),
    "zip in a stream": gzip.compress(zip_of({"lib.so": PARTIAL})),
    **{method: tar_of({"lib.so": PARTIAL}, method) for method in ("zst", "xz", "bz2")},
}


@pytest.mark.parametrize("kind", ARCHIVES)
def test_archives(tmp_path, sweep, kind):
    write(tmp_path / "in", ARCHIVES[kind], "unnamed")
    sweep("check ./in --gpu h100")


def test_a_sifted_stream(tmp_path, sweep):
    sweep("check - --gpu 9.0 --json", stdin=write(tmp_path, PARTIAL + bytes(600_000)))


def test_extract_from_an_archive(tmp_path, sweep):
    write(tmp_path, tar_of({"a": MODULES[1], "b": MODULES[1]}), "a.tar")
    sweep("extract ./a.tar")


@pytest.mark.parametrize("env", [{}, {"STAY_SHORT": "1"}])
def test_patterns_gaps_and_a_page(tmp_path, sweep, env):
    gaps = [{"files": "*.bin", "kernels": "bad()", "reason": "unused"}]
    write_all(tmp_path, {"a.bin": PARTIAL, "gaps": json.dumps(gaps).encode()})
    sweep("check ./a.bin --gpu 9.0,6.1 --kernel (*) --expect ./gaps --modules --html page.html", env=env)


def test_dependencies(tmp_path, sweep):
    needed = [shared_library(tmp_path / name, *MODULES) for name in ("libcode.so", "libgone.so")]
    shared_library(tmp_path / "main.so", needs=needed, flags=["-Wl,-rpath,$ORIGIN"])
    needed[1].unlink()
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "link.so").symlink_to("../main.so")
    sweep("check ./in --deps --gpu 9.0")


FLEETS = {
    "--json": record("n1", A100),
    "--for slurm": "host,name,compute_cap,driver_version\nn[1-2],Tesla T4,7.5,535\nm,A100,8.0,535",
    "--for kubernetes": node_list(node("a", A100), node("b", T4)),
}


@pytest.mark.parametrize("option", FLEETS)
def test_fleets(tmp_path, sweep, option):
    write(tmp_path, FLEETS[option].encode(), "fleet")
    sweep(f"check --targets sm_80 --fleet ./fleet {option}")


def test_a_baseline(tmp_path, sweep):
    supports = [{"gpu": "6.1", "verdict": "native", "oldest_driver": "12.0"}]
    baseline = json.dumps({"files": [{"path": "a.bin", "supports": supports}]})
    write_all(tmp_path, {"a.bin": PARTIAL, "baseline": baseline.encode()})
    sweep("check ./a.bin --baseline ./baseline --json")


@pytest.mark.parametrize(
    "line",
    [
        "extract ./a.bin --output images --json",
        "slim ./a.bin --gpu 9.0 --output small --json",
        pytest.param(
            "inspect ./a.bin --kernels --images --json",
            marks=pytest.mark.skipif(SANITIZED, reason="it judges every GPU, so its runs are too many"),
        ),
        "flags --gpu t4,h100 --json",
        "devices",
        "devices --quick --json",
        "check ./a.bin --try",
    ],
)
def test_other_commands(tmp_path, sweep, line):
    write(tmp_path, MODULES[0], "a.bin")
    sweep(line, env=FakeMachine(tmp_path, [h200()]).env)


def test_a_machine_with_both_vendors(tmp_path, sweep):
    sweep("devices --quick --json", env=add_amd_gpus(FakeMachine(tmp_path, [h200()]), MI210).env)


@pytest.mark.parametrize(
    "text",
    [
        "Host,GPU,GPU 2,Driver\nn,A100,MI210,535\nm,T4,,535",
        "NodeName=DEFAULT Gres=gpu:t4:1\nNodeName=a[1-2]\nNodeName=b Gres=gpu:tesla:1\nc: GPU 0: Tesla T4",
        "Name: n\nLabels: cloud.google.com/gke-accelerator=nvidia-l4",
    ],
    ids=["table", "slurm", "kubectl"],
)
def test_fleets_from_other_tools(tmp_path, sweep, text):
    write(tmp_path, text.encode(), "fleet")
    sweep("check --targets sm_80 --fleet ./fleet")


def test_the_library(tmp_path, sweep):
    shared_library(tmp_path / "lib.so", MODULES[0], module("sm_90", "other"))
    write(tmp_path, MODULES[0], "a.bin")
    sweep("./lib.so ./a.bin", program="library_short_of_memory", env=FakeMachine(tmp_path, [h200()]).env)


def test_an_installed_package(tmp_path, sweep):
    Environment(tmp_path / "env").install("demo", "1.0", {"demo/lib.so": PARTIAL})
    sweep("check --package demo --python ./env --gpu 9.0")


@pytest.mark.parametrize(
    "line", ["doctor ./env --gpu 6.1 --json", "explain RTX 5090 torch 2.6.0+cu124 cudaErrorUnknown"]
)
def test_doctor_and_explain(tmp_path, sweep, line):
    Environment(tmp_path / "env").install_torch(targets="sm_80")
    sweep(line)
