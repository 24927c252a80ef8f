"""--targets: nvcc's flags against nvcc itself, the names of CMake and PyTorch, and files against a list."""

import os
import random
import re
import shlex
import subprocess

import pytest
from archives import ar_of
from command import run, run_json
from forge import cubin, elf, host_object, module
from programs import needs_nvcc
from verdicts import check_targets, write, write_all


def targets_of(text, *options):
    """None if the list is refused."""
    done = run("check", "--targets", text, "--gpu", "9.0", "--modules", *options)
    found = re.search(r"module 0 .*(?:it has|, of) (.*)", done.stdout)
    assert found or done.returncode == 2
    return set(found[1].split()) if found else None


@pytest.mark.parametrize(
    "text, toolkit, targets",
    [
        ("-arch=compute_80 -code=sm_80", "13.0", "sm_80"),
        ("--gpu-architecture sm_90a", "13.0", "sm_90a compute_90a compute_90"),
        (
            "nvcc -O3 -std=c++17 -maxrregcount 64 -DSM=90 -arch=sm_75 -arch sm_80 k.cu",
            "13.0",
            "sm_80 compute_80",
        ),
        ("-Xptxas -arch=sm_90 -Xcompiler=-fPIC -arch=compute_80", "13.0", "compute_80"),
        (
            "-gencode;arch=compute_100f,code=sm_103;-gencode;arch=compute_80,code=lto_80",
            "13.0",
            "sm_103f lto_80",
        ),
        ("arch=compute_80,code=sm_80 arch=compute_90,code=compute_90", "13.0", "sm_80 compute_90"),
        ("all-major", "11.8", "sm_35 sm_50 sm_60 sm_70 sm_80 sm_90 compute_90"),
        (
            "-DCMAKE_CUDA_ARCHITECTURES=all-major",
            "12.9",
            "sm_50 sm_60 sm_70 sm_80 sm_90 sm_100 sm_120 compute_120",
        ),
        ("Ampere;Hopper+PTX", "12.4", "sm_80 sm_86 compute_86 sm_90 compute_90"),
        ("Ampere+Tegra 8.9 +PTX", "12.4", "sm_87 sm_89 compute_89"),
        ("Blackwell", "12.8", "sm_100 sm_120 compute_120"),
        ("Blackwell;Blackwell+Tegra", "13.0", "sm_100 sm_103 sm_110 sm_120 sm_121 compute_121"),
    ],
)
def test_what_a_list_stands_for(text, toolkit, targets):
    assert targets_of(text, "--toolkit", toolkit) == set(targets.split())


@pytest.mark.parametrize(
    "text, said",
    [
        ("-arch=native", "machine that builds"),
        ("-arch=sm_80,sm_90", "one architecture"),
        ("-arch=sm_80 -code=sm_80", "virtual architecture"),
        ("-gencode arch=compute_86,code=sm_80", "cannot make sm_80 from compute_86"),
        ("-gencode arch=compute_80", "needs code="),
        ("-gencode arch=compute_80,code=[sm_80,sm_8x]", "sm_8x"),
        ("-arch=sm_80 -optf more.txt", "options file"),
        ("-gencode arch=compute_80,code=sm_80 -arch", "no value"),
        (" ".join(f"{number}" for number in range(100, 700)), "limit of 1024"),
    ],
    ids=lambda value: value[:30],
)
def test_a_list_that_cannot_be_built(text, said):
    done = run("check", "--targets", text, "--gpu", "9.0")
    assert done.returncode == 2 and said in done.stderr


def test_all_says_which_toolkit_it_assumes():
    assert "read as CUDA 13" in run("check", "--targets", "all", "--gpu", "9.0").stdout
    assert "read as" not in run("check", "--targets", "all", "--gpu", "9.0", "--toolkit", "12.4").stdout


def test_flags_that_need_a_newer_driver():
    flags = "-gencode arch=compute_80,code=[sm_80,sm_90] "
    assert check_targets(flags + "--concat", gpu="9.0", driver="13.0")["reason"] == "concat-too-new"
    assert (
        check_targets(flags + "-Xfatbin -compress-mode=size", gpu="9.0", driver="12.2")["cuda_error"] == 200
    )
    assert check_targets(flags, gpu="9.0", driver="12.2")["verdict"] == "native"


def random_flags(choose, known):
    """Mostly flags that agree with each other."""

    def option(short, long, value):
        name = choose.choice([short, long])
        return choose.choice([[name, value], [f"{name}={value}"]])

    def codes(arch):
        later = [f"sm_{each}" for each in known[known.index(arch) :][:3]]
        pool = [f"sm_{arch}", f"compute_{arch}", *later, *later, f"sm_{choose.choice(known)}"]
        # Releases of nvcc disagree on whether a and f code may come from another generation.
        pool = [code for code in pool if code[-1] not in "af" or code.split("_")[1][:2] == arch[:2]]
        return list(dict.fromkeys(choose.choices(pool, k=choose.randint(1, 2))))

    groups = choose.sample(
        [["-O3"], ["-std=c++17"], ["-maxrregcount", "80"], ["-Xptxas", "-v"], ["-DA=90"]], 2
    )
    for arch in choose.sample(known, choose.randint(0, 2)):
        listed = codes(arch)
        code = choose.choice(["[%s]", '"%s"', "%s" if len(listed) == 1 else "[%s]"]) % ",".join(listed)
        parts = choose.sample([f"arch=compute_{arch}", f"code={code}"], 2)
        groups.append(option("-gencode", "--generate-code", ",".join(parts)))
    for arch in choose.sample(known, choose.randint(len(groups) == 2, 2)):
        value = choose.choice([f"sm_{arch}", f"sm_{arch}", f"compute_{arch}", "all", "all-major"])
        groups.append(option("-arch", "--gpu-architecture", value))
        if choose.random() < (0.7 if value.startswith("compute") else 0.05):
            groups.append(option("-code", "--gpu-code", ",".join(codes(arch))))
    return [word for group in choose.sample(groups, len(groups)) for word in group]


@needs_nvcc
def test_generated_flags_are_read_as_nvcc_reads_them(tmp_path):
    """--dryrun prints the images that nvcc would hand to fatbinary. KERNFIT_FLAG_SETS asks for more sets."""
    toolkit = re.search(r"release (\d+\.\d+)", subprocess.check_output(["nvcc", "--version"], text=True))[1]
    listed = subprocess.check_output(["nvcc", "--list-gpu-code"], text=True)
    plain = sorted(set(re.findall(r"sm_(\d+)", listed)) - {"101"}, key=int)  # 10.1 is of no family.
    suffixes = {"90": "a"} if float(toolkit) < 12.9 else {"90": "a", "100": "fa", "103": "fa", "120": "fa"}
    known = [arch + suffix for arch in plain for suffix in ["", *suffixes.get(arch, "")]]
    source, choose, built = write(tmp_path, b"", "k.cu"), random.Random(12), 0
    count = int(os.environ.get("KERNFIT_FLAG_SETS", "60"))
    for _ in range(count):
        flags = random_flags(choose, known)
        done = subprocess.run(["nvcc", "--dryrun", "-fatbin", *flags, source], capture_output=True, text=True)
        if "The same GPU code" in done.stderr:  # nvcc refuses sm_100 beside sm_100f, and kernfit need not.
            continue
        images = re.findall(r"kind=(elf|ptx),sm=(\w+)", done.stderr)
        wanted = {("sm_" if kind == "elf" else "compute_") + arch for kind, arch in images}
        assert targets_of(shlex.join(flags), "--toolkit", toolkit) == (wanted or None), (
            flags,
            done.stderr[:200],
        )
        built += bool(wanted)
    assert count / 3 < built < count


def missing(path, text, *options):
    report, status = run_json("check", path, "--targets", text, *options)
    rows = [
        (row["path"] and row["path"].removeprefix(str(path)).lstrip("/"), row["target"], row["verdict"])
        for row in report["claims"]["missing"]
    ]
    return rows, status


APP = host_object(module("sm_80 sm_90 compute_90"))


@pytest.mark.parametrize(
    "data, text, lacking",
    [
        (APP, "8.0;9.0+PTX", {}),
        (APP, "sm_80", {}),
        (APP, "8.0;8.6;9.0", {"sm_86": "fails"}),
        (APP, "80;90", {"compute_80": "fails"}),
        (APP, "sm_90a,sm_120", {"sm_90a": "fails", "sm_120": "fails"}),
        (APP, "gfx90a", {"gfx90a": "fails"}),
        (host_object(module("sm_90a sm_100f sm_120a")), "9.0 10.0 12.0", {"sm_120": "fails"}),
        (host_object(module("sm_80 sm_90"), module("sm_80")), "8.0 9.0", {"sm_90": "partial"}),
        (host_object(module("sm_80 sm_90"), module("sm_80 compute_80")), "8.0 9.0", {"sm_90": "partial"}),
        (host_object(module("sm_90 compute_90"), module("sm_90")), "9.0+PTX", {"compute_90": "partial"}),
        (host_object(module("sm_80 sm_90 compute_90"), module("sm_90a")), "8.0 9.0+PTX", {}),
        (host_object(module("sm_80 sm_90"), module("sm_75", kernels=[])), "8.0 9.0", {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_against_a_list(tmp_path, data, text, lacking):
    rows = [("", target, verdict) for target, verdict in lacking.items()]
    assert missing(write(tmp_path, data), text) == (rows, 1 if lacking else 0)


def test_each_library_must_hold_the_list_but_loose_code_files_add_up(tmp_path):
    files = {
        "a.so": APP,
        "b.so": host_object(module("sm_80")),
        "80.cubin": cubin("sm_80"),
        "90.cubin": cubin("sm_90"),
    }
    folder = write_all(tmp_path, files)
    assert missing(folder, "8.0 9.0") == ([("b.so", "sm_90", "fails")], 1)
    assert missing(folder, "8.0 9.0", "--exclude", "b.so") == ([], 0)
    assert missing(folder, "8.6", "--include", "*.cubin") == ([("80.cubin", "sm_86", "fails")], 1)


def test_a_static_library_is_one_file(tmp_path):
    library = write(tmp_path, ar_of({"a.o": APP, "b.o": host_object(module("sm_90a"))}), "lib.a")
    assert missing(library, "8.0 9.0a") == ([], 0)
    assert missing(library, "7.5") == ([("", "sm_75", "fails")], 1)


def test_no_device_code_holds_no_target(tmp_path):
    assert missing(write(tmp_path, elf([])), "8.0") == ([(None, "sm_80", "fails")], 1)


def test_an_unreadable_file_is_no_pass(tmp_path):
    assert missing(write_all(tmp_path, {"a.so": APP, "b.so": APP[:200]}), "8.0") == ([], 2)


def test_all_means_what_the_files_toolkit_builds(tmp_path):
    path = write(tmp_path, module("sm_50 sm_60 sm_70 sm_80 sm_90 compute_90", toolkit="12.4"))
    assert missing(path, "all-major") == ([], 0)
    assert ("", "sm_100", "fails") in missing(path, "all-major", "--toolkit", "12.8")[0]


def test_named_gpus_are_judged_too(tmp_path):
    path = write(tmp_path, APP)
    report, status = run_json("check", path, "--targets", "8.0", "--gpu", "7.5")
    assert ([result["gpu"] for result in report["results"]], report["claims"]["missing"], status) == (
        ["7.5"],
        [],
        1,
    )
    done = run("check", path, "--targets", "8.6", "--gpu", "8.6")
    assert done.returncode == 1 and "native" in done.stdout and "lacks sm_86. It holds" in done.stdout
    assert "::error" in run("check", path, "--targets", "8.6", "--for", "github").stdout
