"""`repair`, with a stand-in for ptxas and nvlink, and with the real ones where they are installed."""

import os
import pty
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import forge
import pytest
from archives import tar_of, with_record, zip_of
from bulky import bulky
from command import DATA, KERNFIT, run, run_json
from fake_toolkit import Bench
from forged_environments import Environment, library, only_finding
from hosts import ARM, build, call, shown, targets_in, targets_of
from programs import built_programs, needs_nvcc
from verdicts import write

NEWER = ["--gpu", "9.0", "--driver", "12.4"]


@pytest.fixture
def bench(tmp_path):
    made = Bench(tmp_path)
    made.env["CUDA_HOME"] = str(made.install("cuda/bin").parents[1])
    return made


def too_new(targets="sm_80 compute_80", name="kernel"):
    return bulky(targets, name, 3000, "12.8")


def result_of(path, *options):
    return run_json("check", path, *options)[0]["results"][0]


def with_options(options):
    entry = bytearray(forge.entry("compute_80", toolkit="12.8"))
    tail = forge.pad((72).to_bytes(4, "little") + len(options).to_bytes(4, "little") + options + b"\0")
    entry[4:8], entry[20:24] = (64 + len(tail)).to_bytes(4, "little"), (64).to_bytes(4, "little")
    return forge.container(bytes(entry[:64]) + tail + entry[64:])


@pytest.mark.parametrize(
    "kind, linker, prefix",
    [("library", linker, "") for linker in ("bfd", "gold", "lld", "mold")]
    + [(kind, "bfd", "") for kind in ("pie", "fixed", "static", "object")]
    + [("fixed", "lld", ""), ("library", "bfd", ARM)],
)
def test_a_file_gains_machine_code_keeps_the_rest_and_survives_its_tools(bench, kind, linker, prefix):
    modules = [too_new(name="one"), bulky("sm_90 compute_80", "two"), too_new(name="three")]
    path = build(bench.folder / "host", modules, kind, linker, prefix=prefix)
    before = shown(path, kind, prefix)
    assert result_of(path, *NEWER)["cuda_error"] == 222
    assert bench.repair(path, *NEWER)["compiled_modules"] == 2
    after = shown(path, kind, prefix)
    assert targets_in(after) == ["sm_80 compute_80 sm_90", "sm_90 compute_80", "sm_80 compute_80 sm_90"]
    assert [entries[:2] for entries in after] == before and result_of(path, *NEWER)["verdict"] == "native"
    once = path.read_bytes()
    assert bench.repair(path, *NEWER)["status"] == "unchanged" and path.read_bytes() == once
    assert call("readelf", "-aW", path).stderr == b""
    if kind not in ("static", "object"):
        call("patchelf", "--set-rpath", "/long" * 200, path)
        assert shown(path, kind, prefix) == after
        path.write_bytes(once)
    assert (
        call(prefix + "strip", "--strip-unneeded", path).stderr == b"" and shown(path, kind, prefix) == after
    )
    bench.repair(path, "--gpu", "12.0")
    assert targets_in(shown(path, kind, prefix))[0] == "sm_80 compute_80 sm_90 sm_120"
    assert run("slim", path, *NEWER, "--in-place").returncode == 0
    assert targets_in(shown(path, kind, prefix)) == ["sm_90"] * 3


def test_each_gpu_gets_its_own_target_with_the_suffix_of_its_ptx(bench):
    path = write(
        bench.folder, forge.module("compute_80 compute_90a compute_100f", toolkit="12.9"), "a.fatbin"
    )
    bench.repair(path, "--gpu", "8.6,h100,h200,10.3", "--ptxas", bench.install("new", "12.9"))
    assert targets_of(path)[0].split()[3:] == ["sm_86", "sm_90a", "sm_103f"]


def test_the_options_of_the_entry_are_passed_on_unless_they_could_do_harm(bench):
    path = write(bench.folder, with_options(b"-O2 -v  --fmad false -Werror -maxrregcount=40 "), "a.fatbin")
    bench.repair(path, *NEWER)
    assert bench.calls() == ["ptxas 12.8 -m64 -arch=sm_90 -O2 --fmad false -maxrregcount=40 -o"]
    for options in (b"-o stolen", b"--options-file=x", b"--fmad ../x", b"input.ptx"):
        path.write_bytes(with_options(options))
        assert "not known to be harmless" in bench.repair(path, *NEWER, status=1)["reason"]
        assert bench.calls() == [] and path.read_bytes() == with_options(options)


def test_a_device_link(bench):
    inputs = [too_new(name="one"), too_new("sm_90 compute_80", "two")]
    path = build(bench.folder / "host", [], linked=[too_new("sm_80"), too_new("sm_75", None)], inputs=inputs)
    assert "kernfit repair" in run("check", path, *NEWER).stdout
    bench.repair(path, *NEWER)
    assert [line.split()[0] for line in bench.calls()] == ["ptxas", "nvlink"]
    assert targets_in(shown(path)) == ["sm_80 sm_90", "sm_75", "sm_80 compute_80", "sm_90 compute_80"]
    assert (
        result_of(path, *NEWER)["verdict"] == "native" and bench.repair(path, *NEWER)["status"] == "unchanged"
    )


def test_zstd_is_undone_for_an_old_driver(bench):
    path = write(
        bench.folder, forge.module("sm_80 sm_90", toolkit="12.8", compression="zstd", code=bytes(9000)), "a"
    )
    old = ["--gpu", "9.0", "--driver", "535"]
    assert "without zstd: kernfit repair" in run("check", path, *old).stdout
    bench.repair(path, *old, CUDA_HOME="")
    images = run_json("inspect", "--images", path)[0]["files"][0]["image_list"]
    assert [image["compression"] for image in images] == ["zstd", "lz4"]
    assert result_of(path, *old)["verdict"] == "native" and bench.calls() == []


INCURABLE = {
    "no PTX for that GPU": too_new("sm_80 compute_100"),
    "CUDA runtime is of a newer major version": forge.host_object(bulky("compute_80", toolkit="13.0")),
    "code is of a newer major version": bulky("compute_80", toolkit="13.0"),
    "cannot be added to": forge.windows_file({".nv_fatbin": too_new()}, dll=True),
    "loose PTX": forge.ptx("compute_80", toolkit="12.8"),
    "a data section": forge.host_object(unregistered=[too_new()]),
}


@pytest.mark.parametrize("reason", INCURABLE)
def test_what_cannot_be_repaired_is_said_and_never_offered(bench, reason):
    path = write(bench.folder, INCURABLE[reason], "a")
    assert reason in bench.repair(path, *NEWER, status=1)["reason"] and path.read_bytes() == INCURABLE[reason]
    assert "repair" not in str(result_of(path, *NEWER)["advice"])


def test_an_error_of_ptxas_is_shown_and_the_file_stays(bench):
    data = forge.host_object(too_new(), too_new(name="broken"))
    path = write(bench.folder, data, "a.o")
    for options, status in [(NEWER, 1), (["--gpu", "9.0"], 2)]:
        assert (
            bench.repair(path, *options, status=status)["reason"]
            == "ptxas failed: line 4; error   : Unknown symbol 'broken'"
        )
    assert path.read_bytes() == data and len(os.listdir(bench.folder / "cache")) == 1


def test_the_cache_lets_a_run_resume_and_is_not_trusted_blindly(bench):
    def compilations(*names):
        bench.repair(
            write(bench.folder, forge.host_object(*(too_new(name=name) for name in names)), "a.o"), *NEWER
        )
        return len(bench.calls())

    assert [compilations("one", "one"), compilations("one", "two"), compilations("two", "one")] == [1, 1, 0]
    for cached in (bench.folder / "cache").iterdir():
        cached.write_bytes(cached.read_bytes()[:500])
    assert compilations("one", "two") == 2


def test_a_dry_run_says_how_much_there_is_to_compile(bench):
    path = write(bench.folder, forge.host_object(too_new(), too_new(name="two")), "a.o")
    done = run("repair", path, *NEWER, "--dry-run", env=bench.env)
    assert done.returncode == 0 and re.fullmatch(
        r"Would repair 1 file for .*, by compiling 6\.\d KiB of PTX in 2 modules\.\n", done.stdout
    )
    assert sorted(os.listdir(bench.folder)) == ["a.o", "cuda"]


def test_the_order_in_which_ptxas_is_looked_for(bench):
    site = "venv/lib/python3.12/site-packages"
    write(bench.folder, b"", "venv/pyvenv.cfg")
    places = [f"{site}/nvidia/cuda_nvcc/bin", "conda/bin", "cuda/bin", "path"]
    found = [bench.install(place, f"12.{9 - number}") for number, place in enumerate(places)]
    bench.install(f"{site}/nvidia/cu13/bin", "13.0")
    env = {"CONDA_PREFIX": "conda", "PATH": "path", "VIRTUAL_ENV": "venv"}
    env = {name: str(bench.folder / place) for name, place in env.items()}
    for number, ptxas in enumerate(found):
        path = write(bench.folder, forge.module("compute_80", toolkit="12.4"), f"{site}/a.fatbin")
        bench.repair(path, "--gpu", "9.0", *["--driver", "12.0"] * (number % 2), **env)
        assert bench.calls()[0].split()[1] == f"12.{9 - number}"
        ptxas.unlink()


@pytest.mark.parametrize(
    "toolkit, command",
    [
        ("12.8", "pip install 'nvidia-cuda-nvcc-cu12>=12.8,<13'"),
        ("13.2", "pip install 'nvidia-cuda-nvcc>=13.2,<14'"),
    ],
)
def test_with_no_fitting_ptxas_the_install_command_is_given(bench, toolkit, command):
    path = write(bench.folder, forge.module("compute_80", toolkit=toolkit), "a")
    options = ["--gpu", "9.0", "--driver", toolkit[:3] + "0", "--ptxas", bench.install("old", "12.4")]
    assert bench.repair(path, *options, status=1)["reason"].endswith(command)
    done = run("repair", path, *options, "--dry-run")
    assert done.returncode == 1 and command in done.stdout and "Would repair" in done.stdout
    assert "no ptxas" in run("repair", path, *NEWER, "--dry-run", "--ptxas", path).stderr


def test_a_wheel_installs_and_its_own_ptxas_is_never_run(bench):
    library = build(bench.folder / "built", [too_new()]).read_bytes()
    inner = bench.install("unpacked/nvidia/cuda_nvcc/bin", "12.9")
    files = {"solver/a.so": library, "nvidia/cuda_nvcc/bin/ptxas": inner.read_bytes()}
    files["solver-1.dist-info/METADATA"] = b"Metadata-Version: 2.1\nName: solver\nVersion: 1\n"
    files["solver-1.dist-info/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-any\n"
    files["solver-1.dist-info/RECORD"] = "".join(f"{name},,\n" for name in files).encode()
    wheel = write(bench.folder, zip_of(files), "unpacked/solver-1-py3-none-any.whl")
    bench.repair(wheel.parent, *NEWER)
    assert [line.split()[1] for line in bench.calls()] == ["12.8"]
    assert b"solver/a.so,sha256=" in zipfile.ZipFile(wheel).read("solver-1.dist-info/RECORD")
    call(sys.executable, "-m", "pip", "install", "--no-index", "--target", bench.folder / "site", wheel)
    assert targets_in(shown(bench.folder / "site/solver/a.so")) == ["sm_80 compute_80 sm_90"]


@pytest.mark.parametrize("named", ["it's here/a.o", "it's here", "a.whl", "liba.a"])
def test_the_command_that_check_offers_cures_the_file(bench, named):
    data = forge.host_object(too_new())
    write(bench.folder, data, "it's here/a.o")
    write(bench.folder, zip_of(with_record({"solver/a.o": data})), "a.whl")
    call("ar", "rc", "liba.a", "it's here/a.o", cwd=bench.folder)
    words = shlex.split(
        re.search("kernfit (repair .*)", run("check", named, *NEWER, cwd=bench.folder).stdout)[1]
    )
    assert words == ["repair", named, *NEWER, "--in-place"]
    report, _ = run_json("check", named, *NEWER, cwd=bench.folder)
    assert [shlex.split(line) for line in report["repair_commands"]] == [["kernfit", *words]]
    assert "kernfit repair" not in str(report["results"])
    assert run(*words, cwd=bench.folder, env=bench.env).returncode == 0
    assert run_json("check", named, *NEWER, cwd=bench.folder)[0]["verdict"] == "native"


def test_a_report_on_many_files_shows_the_command_among_its_few_fixes(tmp_path):
    for name in range(12):
        write(tmp_path, forge.host_object(too_new()), f"many/{name}.o")
    for machine in (["--gpu", "h100", "--driver", "535"], ["--gpu", "h100"]):
        assert run("check", "many", *machine, cwd=tmp_path).stdout.count("kernfit repair many --gpu 9.0") == 1


def test_the_bar_shows_before_the_first_module_is_done_and_then_has_an_estimate(bench):
    ptxas = bench.install("slow")
    ptxas.write_text(ptxas.read_text().replace("inputs = ", "import time; time.sleep(2.2)\ninputs = "))
    path = write(bench.folder, forge.host_object(too_new(), too_new(name="two")), "a.o")
    ours, theirs = pty.openpty()
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    command = [*one_core, KERNFIT, "repair", path, *NEWER, "--in-place", "--ptxas", ptxas]
    subprocess.run(command, env={**os.environ, "KERNFIT_CACHE": str(bench.folder)}, stderr=theirs, check=True)
    os.close(theirs)
    assert re.search(
        rb"(?s)Compiling \[ +\] +0%\r.*Compiling \[#+ +\] +\d+%, about 0:\d\d left", os.read(ours, 9999)
    )


def test_doctor_offers_one_command_for_a_package_and_only_if_that_cures_it(bench):
    env = Environment(bench.folder / "env")
    files = {f"solver/lib{name}.so": library(f"lib{name}.so", "compute_80", toolkit="12.8") for name in "ab"}
    main = {
        "needs": {"liba.so": files["solver/liba.so"], "libb.so": files["solver/libb.so"]},
        "rpath": "$ORIGIN",
    }
    files["solver/libsolver.so"] = library("libsolver.so", "sm_90", **main)
    env.install("solver", "1", {**files, "solver/libb.so": library("libb.so", "sm_80")})
    assert "kernfit repair" not in env.doctor("--driver", "12.4", gpu="9.0")["text"]
    env.install("solver", "1", files)
    offer = only_finding(env.doctor("--driver", "12.4", gpu="9.0"), "driver-too-old")["alternative"]
    assert run(*shlex.split(offer.split("kernfit ")[1]), env=bench.env).returncode == 0
    assert env.doctor("--driver", "12.4", gpu="9.0")["findings"] == []


def test_no_command_is_offered_where_it_would_not_work(tmp_path):
    in_tar = write(tmp_path, tar_of({"a.o": forge.host_object(too_new())}), "a.tar")
    partly = write(tmp_path, forge.host_object(too_new(), too_new("sm_80", "old")), "b.o")
    whole = write(tmp_path, forge.host_object(too_new()), "c.o")
    for words in (
        [in_tar],
        [partly],
        [whole, "--jit", "force"],
        ["--targets", "compute_80", "--toolkit", "12.8"],
    ):
        done = run("check", *words, *NEWER)
        assert done.returncode == 1 and "kernfit repair" not in done.stdout


@needs_nvcc
@pytest.mark.parametrize("name", ["default-flags", "rdc-sm80-with-ptx", "rdc-ptx80-only"])
def test_real_programs(tmp_path, name):
    path = Path(shutil.copy(built_programs() / name, tmp_path))
    env = {"KERNFIT_CACHE": str(tmp_path / "cache")}
    assert run("repair", path, "--gpu=9.0", "--output", tmp_path / "a", env=env).returncode == 0
    assert result_of(tmp_path / "a", "--gpu=9.0", "--jit=off")["verdict"] == "native"
    shutil.rmtree(tmp_path / "cache")
    run("repair", path, "--gpu=9.0", "--in-place", env=env)
    assert path.read_bytes() == (tmp_path / "a").read_bytes()


@needs_nvcc
@pytest.mark.parametrize("arch", ["90a", "120"])
def test_the_new_entry_is_the_one_that_nvcc_writes(tmp_path, arch):
    options = ["-fatbin", "-maxrregcount=40", "-Xfatbin=-compress-all", "--compress-mode=speed"]
    for form in ("compute", "sm"):
        code = f"-gencode=arch=compute_{arch},code={form}_{arch}"
        call("nvcc", *options, code, DATA / "programs" / "second.cu", "-o", tmp_path / form)
    path, env = tmp_path / "compute", {"KERNFIT_CACHE": str(tmp_path / "cache")}
    old_size = path.stat().st_size
    assert run("repair", path, "--gpu", arch.rstrip("a"), "--in-place", env=env).returncode == 0
    ours, theirs = path.read_bytes()[old_size:], (tmp_path / "sm").read_bytes()[16:]
    header = int.from_bytes(theirs[4:8], "little")
    assert (ours[:8], ours[20:56], ours[64:header]) == (theirs[:8], theirs[20:56], theirs[64:header])


@needs_nvcc
def test_a_kernel_that_comes_out_as_a_stub_is_warned_of(tmp_path):
    source = write(
        tmp_path, b"__global__ void only_new(int *p) {\n#if __CUDA_ARCH__ >= 1000\n*p = 1;\n#endif\n}", "a.cu"
    )
    codes = ["-gencode=arch=compute_80,code=compute_80", "-gencode=arch=compute_100,code=sm_100"]
    call("nvcc", "-fatbin", *codes, source, "-o", tmp_path / "a")
    done = run(
        "repair", tmp_path / "a", "--gpu=9.0", "--in-place", env={"KERNFIT_CACHE": str(tmp_path / "cache")}
    )
    assert "1 new kernel came out as a stub, such as only_new(int*)" in done.stdout


def test_files_with_the_same_warning_share_one_line(bench):
    for name in range(12):
        write(bench.folder, forge.host_object(too_new()), f"many/{name:02}.o")
    ptxas = bench.install("newer", "13.0")
    words = ["repair", "many", "--gpu", "9.0", "--dry-run", "--ptxas", ptxas]
    text = run(*words, cwd=bench.folder).stdout
    assert "many/00.o and 11 more: warning: The ptxas is of a newer CUDA" in text
    assert text.count("warning:") == 1 and "--verbose" not in text.partition("warning:")[2]
    assert run(*words, "--verbose", cwd=bench.folder).stdout.count("warning:") == 12


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_patchelf_finds_no_room_in_a_read_only_segment(bench, linker):
    """A large table of symbols has to move for the new headers, which leaves much room behind them."""
    exported = [f"-Wl,--defsym=name{number}=show" for number in range(200)]
    modules = [bulky("sm_80 compute_80", "one", 30000, "12.8")]
    path = build(bench.folder / "host", modules, "fixed", linker, flags=["-rdynamic", *exported])
    for step in (["repair", *NEWER], ["repair", "--gpu=12.0"], ["slim", *NEWER]):
        assert run(*step, path, "--in-place", env=bench.env).returncode == 0
        patched = Path(shutil.copy(path, bench.folder / "patched"))
        call("patchelf", "--set-rpath", "$ORIGIN/../lib", patched)
        assert shown(patched, "fixed") == shown(path, "fixed")
        assert call("readelf", "-aW", path).stderr == b""
