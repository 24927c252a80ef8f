"""doctor --fleet: which machines can run an environment, and the one change that serves the most."""

import pytest
from forged_environments import Environment, library, statuses


@pytest.fixture
def env(tmp_path):
    return Environment(tmp_path / "env")


def on_fleet(env, **groups):
    """Each group is named after its hosts, and is (how many, GPU, driver)."""
    rows = [
        f"{name}{i},{gpu},{driver}" for name, (count, gpu, driver) in groups.items() for i in range(count)
    ]
    path = env.prefix.parent / "fleet.csv"
    path.write_text("\n".join(["host,gpu,driver", *rows]))
    return env.doctor("--fleet", path, gpu=None)


def test_all_can_run_it(env):
    env.install_torch()
    report = on_fleet(env, a=(2, "A100", "550"), h=(1, "H100", "580"))
    assert (report["exit"], report["command"], report["fleet"]["running"]) == (0, None, ["a0", "a1", "h0"])
    assert report["text"].endswith(" on 3 machines: all can run it\n\ntorch 2.6.0  ok\n")


def test_each_machine_gets_the_answer_that_it_would_get_alone(env):
    env.install_torch("2.9.1", cuda=13)
    groups = {
        "a": (1, "A100", "580"),
        "b": (1, "A100", "535"),
        "v": (1, "V100", "580"),
        "t": (1, "T4", "590"),
    }
    report = on_fleet(env, **groups)
    for name, (_, gpu, driver) in groups.items():
        alone = env.doctor("--driver", driver, gpu=gpu)
        own = [each["message"] for each in report["findings"] if f"{name}0" in each["hosts"]]
        assert own == [each["message"] for each in alone["findings"]]
        assert (f"{name}0" in report["fleet"]["running"]) == alone["ok"]
    assert report["exit"] == 1 and statuses(report) == {"torch": "broken"}


def test_one_build_for_all_of_them(env):
    env.install_torch("2.9.1", cuda=13)
    report = on_fleet(env, a=(3, "A100", "580"), b=(2, "A100", "535"), v=(1, "V100", "580"))
    assert "3 can run it, 3 cannot" in report["text"] and report["fleet"]["running_after_fix"] == 6
    assert report["command"].endswith("/cu126") and report["text"].count("pip install") == 1


def test_where_no_build_serves_all_the_most_are_served(env):
    env.install_torch("2.9.1", cuda=13)
    report = on_fleet(env, a=(1, "A100", "580"), b=(1, "RTX 5090", "580"), g=(2, "GTX 1080", "580"))
    assert report["fleet"]["running_after_fix"] == 3 and report["command"].endswith("/cu126")
    assert "It then no longer runs on 1 machine: b0 " in report["text"]
    report = on_fleet(env, a=(1, "A100", "580"), b=(3, "RTX 5090", "580"), g=(2, "GTX 1080", "580"))
    assert report["command"] is None and report["fleet"]["running_after_fix"] is None


def test_a_driver_where_that_serves_more(env):
    env.install("solver", "1", {"solver/libsolver.so": library("libsolver.so", "sm_80", toolkit="13.0")})
    report = on_fleet(env, a=(1, "A100", "580"), b=(2, "A100", "535"), v=(1, "V100", "535"))
    assert report["command"] is None and report["fleet"]["running_after_fix"] == 3
    assert "One change lets 3 of the 4 machines run it. Update the driver to R580" in report["text"]
    assert "That is on 2 machines: b[0-1] (A100; driver 535)." in report["text"]


def test_what_cannot_be_judged_does_not_count_as_running(env):
    env.install("llama-cpp-python", "0.3.9", {"llama_cpp/libggml-vulkan.so": library("libggml-vulkan.so")})
    report = on_fleet(env, a=(2, "A100", "580"))
    assert report["exit"] == 2 and "0 can run it, 2 could not be judged" in report["text"]


def test_both_vendors(env):
    env.install_torch()
    report = on_fleet(env, a=(2, "A100", "580"), m=(1, "gfx942", ""))
    assert (report["fleet"]["excluded"], report["command"]) == (["m0"], None)
    assert report["findings"][0]["fix"].startswith("Give them an environment of their own.")
    assert "pip install" not in report["text"]


def test_gpu_cannot_go_with_it(env):
    result = env.run("doctor", "--fleet", "a.csv", "--gpu", "T4")
    assert result.returncode == 2 and "--gpu cannot go with it" in result.stderr
