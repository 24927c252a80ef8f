"""Host code for x86-64 on an Arm machine, and the reverse."""

import pytest
from archives import ar_of
from command import run_json
from fleets import H100, node, node_list
from forge import elf, module, windows_file
from verdicts import advice_of, check, survey, write, write_all

CODE = module("sm_87 sm_90 sm_100 sm_120", toolkit="12.9")
X86, ARM = (elf([(".nv_fatbin", CODE)], machine=machine) for machine in (62, 183))


@pytest.mark.parametrize("gpu", ["GH200", "GB200", "DGX Spark", "Jetson AGX Orin"])
def test_models_that_come_only_beside_arm(tmp_path, gpu):
    result = check(write(tmp_path, X86), gpu=gpu)
    assert (result["verdict"], result["reason"], result["cuda_error"]) == ("fails", "wrong-processor", None)
    assert result["processor"] == "aarch64" and "build for aarch64" in advice_of(result)
    assert [check(write(tmp_path, data), gpu=gpu)["verdict"] for data in (ARM, CODE)] == ["native"] * 2


@pytest.mark.parametrize("gpu", ["9.0", "8.7", "H100"])
def test_other_names_say_nothing_of_the_processor(tmp_path, gpu):
    assert [check(write(tmp_path, data), gpu=gpu)["verdict"] for data in (X86, ARM)] == ["native"] * 2


@pytest.mark.parametrize(
    "data",
    [ar_of({"a.o": X86}), *(windows_file({".nv_fatbin": CODE}, dll=dll) for dll in (False, True))],
    ids=range(3),
)
def test_every_kind_of_host_file(tmp_path, data):
    assert check(write(tmp_path, data), gpu="GH200")["reason"] == "wrong-processor"


def test_a_package_may_carry_files_for_both(tmp_path):
    write_all(tmp_path, {"k.fatbin": CODE, "x86/a.so": X86})
    assert survey(tmp_path, gpu="GH200")[2] == 1
    write(tmp_path, ARM, "arm/a.so")
    verdicts = {"arm/a.so": "native", "k.fatbin": "native", "x86/a.so": "expected"}
    assert survey(tmp_path, gpu="GH200") == (verdicts, {}, 0)


@pytest.mark.parametrize("data, running", [(X86, "amd64"), (ARM, "arm64")], ids=["x86", "arm"])
def test_a_fleet_states_its_processors(tmp_path, data, running):
    nodes = [node(name, H100) for name in ("amd64", "arm64")]
    for each in nodes:
        each["metadata"]["labels"]["kubernetes.io/arch"] = each["metadata"]["name"]
    report, _ = run_json("check", write(tmp_path, data), "--fleet", "-", input=node_list(*nodes))
    assert report["fleet"]["running"] == [running]
