"""check's report on an environment: short, with the answer and the fix first; and its forms for CI."""

import html
import re
import urllib.parse

import pytest
from archives import with_record, zip_of
from command import run, run_json
from forge import bundle, hip_object, host_object, module
from verdicts import write, write_all


def library(targets="sm_75 sm_80 sm_90 sm_100 sm_120", kernels="kernel", toolkit="13.0"):
    return host_object(module(targets, kernels, toolkit), unregistered=[module("sm_75", toolkit=toolkit)])


@pytest.fixture
def environment(tmp_path):
    packages = {
        f"nvidia_lib{number}": {"a.so": library(), "b.so": library(toolkit="13.1")} for number in range(12)
    }
    packages["nvidia_cufile"] = {"libcufile.so": library("sm_75 sm_80 sm_90 compute_90")}
    packages["audio"] = {"ops.so": library()}
    packages["torch"] = {"small.so": library(), "torch_cuda.so": library(kernels="a b c d"), "nvrtc.py": b""}
    for name, files in packages.items():
        write_all(
            tmp_path, with_record({f"{name}/{file}": data for file, data in files.items()}, f"{name}-1")
        )
    return tmp_path


def report(path, *options):
    return run("check", path, *options).stdout


def test_a_healthy_environment_takes_eight_lines_and_trivial_ptx_is_called_so(environment):
    text = report(environment, "--gpu", "5090", "--driver", "580")
    assert text.splitlines()[0].endswith(": native, apart from a trivial amount of JIT")
    assert len(text.splitlines()) <= 8 and text.count("Warning") == 1
    assert "libcufile.so, which is trivial" in text and "gencode" not in text and "modules" not in text
    assert run_json("check", environment, "--gpu", "5090")[0]["verdict"] == "jit"
    assert report(environment, "--gpu", "5090", "--deny", "jit").splitlines()[0].endswith(": jit")


@pytest.mark.parametrize(
    "machine, fix", [("--gpu h100 --driver 570", "update the driver to R580"), ("--gpu 1080", "for sm_61")]
)
def test_one_cause_takes_fourteen_lines_and_its_fix_comes_first(environment, machine, fix):
    text = report(environment, *machine.split())
    lines = text.splitlines()
    assert len(lines) <= 14 and lines[2].startswith("  Fix: ") and fix in lines[2] and text.count("Fix:") == 1
    assert "files)\n    torch 1: torch_cuda.so, small.so\n" in text and "For example, torch_cuda.so" in text
    assert ("kernfit doctor" in text) == ("1080" in machine)
    assert "gencode" not in text and "gencode" in report(environment, *machine.split(), "--verbose")


@pytest.mark.parametrize("machine", ["--gpu a100 --driver 535", "--gpu 1080 --driver 535"])
def test_a_cause_with_two_parts_takes_fourteen_lines_too(environment, machine):
    newer = host_object(module("sm_75 sm_80 sm_90", "a b c d", "13.0", compression="zstd"))
    write_all(environment, {"torch/torch_cuda.so": newer})
    text = report(environment, *machine.split())
    assert len(text.splitlines()) <= 14 and ("kernfit doctor" in text) == ("1080" in machine)


def test_kernels_compiled_at_run_time_are_mentioned_unless_all_fails(environment):
    caveat = "Kernels compiled at run time"
    assert caveat not in report(environment, "--gpu", "1080")
    assert caveat in report(environment, "--gpu", "1080,a100")
    assert caveat in report(environment, "--gpu", "1080", "--verbose")
    assert caveat in "".join(run_json("check", environment, "--gpu", "1080")[0]["notes"])


@pytest.mark.parametrize(
    "target, row",
    [
        ("gfx1010", "gfx900 to gfx950 Vega, CDNA fails"),
        ("gfx900", "gfx1310 Vega, CDNA, RDNA, others fails"),
        ("gfx10-3-generic", "gfx1030 to gfx1036 RDNA 2 native"),
    ],
)
def test_a_range_of_amds_gpus_is_named_for_what_it_spans(tmp_path, target, row):
    path = write(tmp_path, hip_object(bundle(target)))
    assert row in " ".join(report(path, "--gpu", "all").split())


def test_a_fleets_report_blames_the_package_that_was_asked_for(environment, tmp_path_factory):
    fleet = write(tmp_path_factory.mktemp("fleet"), b"host,gpu,driver\na,A100,535\nb,V100,580\n")
    blamed = re.findall(r"(\S+ of \S+) \S+ and \d+ more:", report(environment, "--fleet", fleet))
    assert blamed == ["torch_cuda.so of torch"] * 2


def test_the_overview_blames_no_driver_that_was_not_named(tmp_path):
    path = write(tmp_path, host_object(module("sm_80", toolkit="13.0")))
    assert "its last driver is too old" in report(path, "--gpu", "all")
    assert "its last driver" not in report(path, "--gpu", "all", "--driver", "535")


def test_the_example_comes_from_a_package_that_was_asked_for(environment):
    with (environment / "audio-1.dist-info/RECORD").open("a") as record:
        record.write("\naudio-1.dist-info/REQUESTED,,\n")
    assert "For example, ops.so" in report(environment, "--gpu", "1080")


def test_the_fix_serves_the_file_that_needs_the_newest_driver(environment):
    write(environment, host_object(module("compute_80", toolkit="13.2")), "nvidia_lib3/a.so")
    assert "(CUDA 13.2) or newer" in report(environment, "--gpu", "h100", "--driver", "570").splitlines()[2]


def test_whoever_checks_a_wheel_gets_build_flags(tmp_path):
    files = with_record({f"ops/{number}.so": library() for number in range(4)}, "ops-1")
    assert "arch=compute_61" in report(write(tmp_path, zip_of(files), "ops.whl"), "--gpu", "1080")


def test_like_gpus_are_merged_into_ranges(environment):
    lines = report(environment, "--gpu", "all").splitlines()
    rows = [re.split(r"\s{2,}", line.strip())[:3] for line in lines]
    assert len(lines) <= 24
    assert ["5.0 to 7.0", "Maxwell to Volta", "fails"] in rows
    assert ["7.5 to 9.0", "Turing to Hopper", "native"] in rows
    assert ["8.7", "Jetson Ampere", "unknown"] in rows


def test_a_warning_is_given_once_for_all_gpus_and_files(tmp_path):
    files = [write(tmp_path, library(toolkit="13.1"), name) for name in "ab"]
    assert report(*files, "--gpu", "a100,h100", "--driver", "580").count("Warning") == 1


@pytest.mark.parametrize("option", ["--quiet", "-q"])
def test_quiet_speaks_only_of_a_failure(environment, option):
    passed, failed = (run("check", environment, "--gpu", gpu, option) for gpu in ("h100", "1080"))
    assert (passed.returncode, passed.stdout, passed.stderr) == (0, "", "")
    assert (failed.returncode, failed.stdout, failed.stderr) == (1, "", report(environment, "--gpu", "1080"))
    assert run("check", environment, "--gpu", "h100", option, "--json").returncode == 2


def for_github(folder, *arguments):
    summary = write(folder, b"earlier step\n", "summary.md")
    done = run("check", *arguments, "--for", "github", env={"GITHUB_STEP_SUMMARY": str(summary)})
    commands = [re.fullmatch(r"::(\w+) ([^:]*)::(.*)", line).groups() for line in done.stdout.splitlines()]
    assert done.stderr == "" and summary.read_text().startswith("earlier step\n### kernfit: ")
    return commands, summary.read_text(), done.returncode


def test_github_gets_an_annotation_for_each_gpu_and_a_summary(tmp_path):
    path = write(tmp_path, host_object(module("sm_80 sm_90", "a"), module("sm_90", "b")))
    options = [path, "--gpu", "t4,a100,h100", "--allow", "partial"]
    commands, summary, status = for_github(tmp_path, *options)
    assert ([level for level, _, _ in commands], status) == (["error", "warning", "notice"], 1)
    assert commands[0][1] == f"title=kernfit,file={path}" and "%0A  To rebuild" in commands[0][2]
    assert "does not pass" in summary and report(*options, "--deny", "none") in html.unescape(summary)


def test_names_stay_text_for_github(tmp_path):
    name = "a,b%0A\n::error::x <script>[link](y)`|##[warning]"
    path = write(tmp_path, host_object(module("sm_90")), name)
    commands, summary, status = for_github(tmp_path, path, f"{path}absent", "--gpu", "t4")
    assert ([level for level, _, _ in commands], status) == (["error", "error"], 2)
    shown = name.replace("\n", "\\x0a")
    for _, properties, message in commands:
        assert properties.count(",") == 1 and shown in urllib.parse.unquote(message)
    assert not re.search(r"<script|\[link|`", summary) and html.unescape(summary).count(shown) == 2


def test_a_summary_that_cannot_be_written_is_an_error(tmp_path):
    env = {"GITHUB_STEP_SUMMARY": str(tmp_path / "absent" / "summary.md")}
    done = run("check", "--targets", "sm_90", "--gpu", "h100", "--for", "github", env=env)
    assert done.returncode == 2 and "cannot write the job summary" in done.stderr


def test_the_page_goes_by_package_worst_first_with_the_fixes_in_sight(environment):
    write(environment, library("sm_75"), "nvidia_lib3/a.so")
    run("check", environment, "--gpu", "5090", "--html", environment / "page.html")
    page = (environment / "page.html").read_text()
    sections = re.findall(r"<section class=package><h3>(\S+) 1 (.*?)</section>", page, re.S)
    assert [name for name, _ in sections] == ["nvidia_lib3"]
    assert "class=fix>Fix: install a build that has machine code for sm_120" in sections[0][1]
    rows = re.findall(r'<th scope=row title="[^"]*/(\w+/\w+)\.so"', page)
    assert rows[:4] == ["nvidia_lib3/a", "nvidia_lib3/b", "nvidia_cufile/libcufile", "torch/small"]


def test_the_page_asks_to_fix_trivial_ptx_only_if_the_jit_is_denied(environment):
    for options in [], ["--deny", "jit"]:
        run("check", environment, "--gpu", "5090", "--html", environment / "page.html", *options)
        assert ("What to fix" in (environment / "page.html").read_text()) == bool(options)


def small_wheel(tmp_path, *targets):
    files = {f"small/{index}.so": host_object(module(each)) for index, each in enumerate(targets)}
    return write(tmp_path, zip_of(with_record(files, "small-1")), "small-1-py3-none-any.whl")


def test_a_small_package_is_asked_to_fix_trivial_ptx_only_on_request(tmp_path):
    wheel = small_wheel(tmp_path, "sm_80 compute_80")
    text = report(wheel, "--gpu", "h100")
    assert len(text.splitlines()) == 2 and "trivial" in text
    for options in ["--verbose"], ["--deny", "jit"]:
        text = report(wheel, "--gpu", "h100", *options)
        assert "-gencode arch=compute_90" in text and "kernfit repair" in text


def test_files_that_fare_alike_share_their_advice(tmp_path):
    wheel = small_wheel(tmp_path, "sm_80", "sm_80", "sm_75")
    text = report(wheel, "--gpu", "h100,5090")
    assert text.count(": fails\n") == 6 and text.count("Fix:") == 2
    assert len(re.findall(r"/1\.so on .*: fails\n  The same applies to this file\.\n", text)) == 2
    assert report(wheel, "--gpu", "h100,5090", "--verbose").count("Fix:") == 6


def test_a_fix_that_cures_two_causes_is_given_once(tmp_path):
    text = report(small_wheel(tmp_path, "sm_80", "sm_86"), "--gpu", "h100")
    assert "code for sm_80." in text and "code for sm_86." in text
    assert text.count("Fix:") == 1 and text.endswith("  The fix is the same as above.\n")


def test_slim_names_three_files_for_one_reason(tmp_path):
    wheel = small_wheel(tmp_path, *["sm_80"] * 9)
    text = run("slim", wheel, "--gpu", "h100", "--dry-run").stdout
    assert re.findall(r"/small/(.*): left unchanged", text) == ["0.so", "1.so", "2.so and 6 more"]
    assert run("slim", wheel, "--gpu", "h100", "--dry-run", "--verbose").stdout.count("left unchanged") == 9
