"""A folder or image that carries cuda-compat."""

import pytest
from archives import ar_of, docker_of
from command import run, run_json
from forge import compat_driver, host_object, module
from verdicts import advice_of, check, survey, write, write_all

NEW = host_object(module("sm_80 sm_89 sm_90 sm_120", toolkit="13.0"))


@pytest.fixture
def files(tmp_path):
    return {"app.so": NEW, "usr/local/cuda/compat/libcuda.so.1": compat_driver(tmp_path).read_bytes()}


@pytest.mark.parametrize(
    "gpu, driver, verdict",
    [
        ("H100", "535.104.05", "native"),
        ("9.0", "12.2", "native"),
        ("L4", "570", "native"),
        ("H100", "550", "fails"),
        ("RTX 4090", "535", "fails"),
        ("8.9", "535", "fails"),
        ("T4", "535", "fails"),
        ("RTX PRO 6000 Blackwell Server Edition", "535", "fails"),
    ],
)
def test_it_serves_the_listed_drivers_on_data_centre_gpus(tmp_path, files, gpu, driver, verdict):
    for path in write_all(tmp_path / "in", files), write(tmp_path, docker_of(files), "image.tar"):
        result = check(path, gpu=gpu, driver=driver)
        assert result["verdict"] == verdict
        assert ("is the one loaded" in advice_of(result)) == (verdict == "native")


def test_the_condition_is_said_once_and_only_where_it_is_needed(tmp_path, files):
    folder = write_all(tmp_path / "in", {**files, **{f"{number}.so": NEW for number in range(5)}})
    said = [run("check", folder, "--gpu", "h100", "--driver", driver).stdout for driver in ("535", "580")]
    assert [text.count("is the one loaded") for text in said] == [1, 0]


def test_one_that_is_too_old_or_in_another_input_does_not_count(tmp_path, files):
    folder = write_all(tmp_path / "in", files)
    report, _ = run_json("check", folder, write(tmp_path, NEW), "--gpu", "h100", "--driver", "535")
    assert [result["verdict"] for result in report["results"]] == ["native", "fails"]
    write(folder, host_object(module("compute_80", toolkit="14.0")), "app.so")
    assert survey(folder, "--driver", "535", gpu="h100")[2] == 1


def test_it_serves_a_static_library(tmp_path, files):
    objects = {"a.o": host_object(module("sm_90")), "b.o": host_object(module("compute_80", toolkit="12.8"))}
    folder = write_all(tmp_path / "in", {**files, "lib.a": ar_of(objects)})
    verdicts = {"app.so": "native", "lib.a/a.o": "native", "lib.a/b.o": "jit"}
    assert survey(folder, "--driver", "535", gpu="h100") == (verdicts, {}, 0)


@pytest.mark.parametrize(
    "gpu, driver, offer",
    [
        ("h100", "535", "cuda-compat-13-2, and"),
        ("h100", "550", "if NVIDIA lists R550"),
        ("4090", "535", None),
    ],
)
def test_it_is_offered_where_it_would_help(tmp_path, gpu, driver, offer):
    advice = advice_of(check(write(tmp_path, NEW), gpu=gpu, driver=driver))
    assert offer in advice if offer else "cuda-compat" not in advice
