"""check --try against the fake driver."""

import pytest
from archives import zip_of
from command import COMPILER, run, run_json
from fake_driver import FakeMachine, gpu, h200
from forge import container, entry, module, ptx, shared_library
from verdicts import EXIT_STATUS, advice_of, write

BAD = container(entry("compute_90", payload=ptx("compute_90", ["broken"]).replace(b"ret;", b"typo;") + b"\0"))
GOOD = module("sm_90")


@pytest.fixture
def tried(tmp_path):
    def check(*modules, words=(), faults=None, env=None, **layout):
        machine = FakeMachine(tmp_path, [h200()], faults=faults)
        library = shared_library(tmp_path / "lib.so", *modules, compiler=COMPILER, **layout)
        report, status = run_json("check", library, "--try", *words, env={**machine.env, **(env or {})})
        (result,) = report["results"]
        assert (report["verdict"], status) == (result["verdict"], EXIT_STATUS[result["verdict"]])
        return result

    return check


def test_trial_that_agrees(tried):
    result = tried(GOOD, module("sm_80", "old"))
    assert (result["verdict"], result["reason"]) == ("partial", "no-image")
    assert result["trial"] == {
        "loaded": 1,
        "refused": 1,
        "not_tried": 0,
        "cuda_errors": [0, 209],
        "failure": None,
    }
    assert result["advice"][-1] == "Trial: the driver loaded 1 of 2 modules and refused 1."


@pytest.mark.parametrize(
    ("modules", "verdict"),
    [([BAD], "fails"), ([GOOD, BAD], "partial"), ([module("sm_90", []), BAD], "fails")],
)
def test_refusal_changes_a_passing_verdict(tried, modules, verdict):
    result = tried(*modules, words=["--modules"])
    assert (result["verdict"], result["reason"], result["cuda_error"]) == (verdict, "trial-failed", 218)
    assert (result["modules"]["missing"], result["modules"]["jit"], result["loads"][-1]) == (1, 0, None)
    assert result["missing_kernels"] == (["broken"] if verdict == "partial" else [])
    assert "start faster" not in advice_of(result) and "error 218" in advice_of(result)


def test_kernel_that_fails_only_when_it_is_loaded(tried):
    result = tried(GOOD, faults={"cuFuncLoad": 500})
    assert (result["verdict"], result["cuda_error"]) == ("fails", 500)


def test_trial_never_improves_a_verdict(tried):
    result = tried(module("compute_90", toolkit="13.2"), faults={"ptx": 92})
    assert (result["verdict"], result["trial"]["loaded"]) == ("fails", 1) and "verdict stands" in advice_of(
        result
    )


def test_modules_that_the_verdict_does_not_count_on(tried):
    assert tried(GOOD, unregistered=[BAD])["trial"]["cuda_errors"].count(None) == 1
    assert tried(GOOD, BAD, words=["--kernel", "kernel"])["verdict"] == "native"
    assert tried(unregistered=[BAD])["verdict"] == "fails"


@pytest.mark.parametrize(
    ("second", "verdict", "errors"), [("compute_80", "jit", [0, 0, 0]), ("sm_80", "partial", [500, 0, 500])]
)
def test_device_link_is_made_again(tried, second, verdict, errors):
    inputs = [module("compute_80", "first"), module(second, "second")]
    result = tried(linked=[module("sm_80", "first second")], inputs=inputs)
    assert (result["verdict"], result["trial"]["cuda_errors"]) == (verdict, errors)


def test_link_of_inputs_whose_kernels_cannot_be_listed(tried):
    result = tried(linked=[module("sm_80")], inputs=[module("lto_80")])
    assert (result["verdict"], result["trial"]["cuda_errors"]) == ("fails", [500, None])


@pytest.mark.parametrize(
    ("faults", "failure"),
    [
        ({"cuModuleLoadDataEx": "crash"}, "asked it: Aborted. It was loading module 0."),
        ({"cuModuleLoadDataEx": "exit"}, "with status 7"),
        ({"cuModuleLoadDataEx": "hang"}, "raise KERNFIT_DRIVER_TIMEOUT"),
        ({"cuModuleLoadDataEx": 2}, "error 2 for module 0"),
        ({"cuDevicePrimaryCtxRetain": 46}, "gives no context"),
    ],
)
def test_driver_in_trouble_leaves_a_pass_unknown(tried, faults, failure):
    result = tried(GOOD, faults=faults, env={"KERNFIT_DRIVER_TIMEOUT": "2"})
    assert (result["verdict"], result["reason"]) == ("unknown", "trial-unfinished")
    assert failure in result["trial"]["failure"] and failure in advice_of(result)


def test_crash_leaves_a_failure_as_it_is(tried):
    result = tried(module("sm_80"), faults={"cuModuleLoadDataEx": "crash"})
    assert (result["verdict"], result["reasons"]) == ("fails", ["no-image", "trial-unfinished"])


def test_each_model_of_gpu_is_tried_once(tmp_path):
    machine = FakeMachine(tmp_path, [gpu("Tesla T4", "7.5"), h200(speed=900), h200(speed=900)])
    done = run("check", write(tmp_path, module("sm_75 sm_90")), "--try", env=machine.env)
    assert done.returncode == 0 and done.stdout.count("  Trial: the driver loaded 1 of 1 module.\n") == 2
    assert [call for call in machine.calls() if ":" in call] == ["0:sm_90", "2:sm_75"]


def test_many_files(tmp_path):
    files = [write(tmp_path, data, f"{number}.fatbin") for number, data in enumerate([GOOD] * 7 + [BAD])]
    done = run("check", *files, "--try", env=FakeMachine(tmp_path, [h200()]).env)
    assert done.returncode == 1 and "Trial: the driver loaded 7 of 8 modules and refused 1." in done.stdout
    assert "fails: the driver refused it in the trial (1 file)" in done.stdout


@pytest.mark.parametrize("words", ["--gpu 9.0", "--driver 580", "--jit off", "--fleet hosts.csv"])
def test_only_this_machine_can_be_tried(tmp_path, words):
    done = run("check", write(tmp_path, GOOD), "--try", *words.split())
    assert done.returncode == 2 and "--try loads files on this machine" in done.stderr


def test_no_gpu_is_an_error(tmp_path):
    env = {**FakeMachine(tmp_path, [h200()]).env, "CUDA_VISIBLE_DEVICES": ""}
    done = run("check", write(tmp_path, GOOD), "--try", env=env)
    assert (done.returncode, done.stdout) == (2, "") and "has none (hidden)" in done.stderr


def test_members_of_an_archive(tmp_path):
    wheel = write(tmp_path, zip_of({"good.so": GOOD, "bad.so": BAD}))
    report, status = run_json("check", wheel, "--try", env=FakeMachine(tmp_path, [h200()]).env)
    assert ([result["reason"] for result in report["results"]], status) == (["trial-failed", None], 1)
