"""Fleets from Slurm, nvidia-smi's reports, managed Kubernetes and inventories."""

import pytest
from command import run
from fleets import A100, CODE, REPORTS, check_fleet, managed_node, node, node_list, record, unjudged_of


def machines_of(text, *arguments):
    """By host, its pairs of capability and CUDA version, or the state in which it was not judged."""
    report, _ = check_fleet(text, *arguments)
    found = {}
    for result in report["results"]:
        for host in result["hosts"]:
            found.setdefault(host, set()).add(f"{result['gpu']} {result['driver'] or ''}".strip())
    return {host: ", ".join(sorted(gpus)) for host, gpus in found.items()} | unjudged_of(report)


def with_prefix(host, text):
    return "".join(f"{host}: {line}\n" for line in text.splitlines())


@pytest.mark.parametrize("tool", REPORTS)
def test_each_report_is_one_machine(tool):
    text, expected = REPORTS[tool]
    assert list(machines_of(text).values()) == [expected]
    assert list(machines_of(f"$ {tool}\n```\n{text}```\n".replace("\n", "\r\n")).values()) == [expected]
    assert list(machines_of(text * 3).values()) == [expected] * 3
    mixed = zip(with_prefix("a", text).splitlines(True), with_prefix("b", text).splitlines(True))
    assert machines_of("".join(a + b for a, b in mixed)) == {"a": expected, "b": expected}
    banner = "-" * 15 + "\n{}\n" + "-" * 15 + "\n" + text
    assert machines_of(banner.format("a[1-2] (2)") + banner.format("b")) == dict.fromkeys(
        ["a1", "a2", "b"], expected
    )


@pytest.mark.parametrize("tool", REPORTS)
@pytest.mark.parametrize(
    "other",
    [record("n", A100), "host,gpu,driver\nn,a100,535", "n, A100, 8.0, 535.54", node_list(node("n", A100))],
    ids=["record", "table", "row", "node"],
)
def test_a_report_hides_no_machine_beside_it(tool, other):
    text, expected = REPORTS[tool]
    for joined in (f"{text}{other}\n", f"{other}\n{text}"):
        found = machines_of(joined)
        assert found.pop("n") == "8.0 12.2" and list(found.values()) == [expected]


SLURM = {"a1": "8.0", "a2": "8.0", "b": "7.0, 7.5", "c": "no-gpu"}


@pytest.mark.parametrize(
    "text",
    [
        "NODELIST GRES\na[1-2] gpu:a100:4(S:0-1)\nb gpu:v100:1,gpu:t4:2,mps:200\nc (null)\n (null)",
        "c (null)\na1,a2 gpu:nvidia_a100_3g.20gb:2\nb gpu:v100:1,gpu:t4:2",
        "NODES HOSTNAMES   GRES   AVAIL_FEATURES\n1 a1   gpu:4   ib,a100\n1 a2 gpu:1g.5gb:7 A100\n"
        "1 b gpu:v100:1,gpu:t4:1 (null)\n1 c tmpfs:100G (null)",
        'Node,GPU\na[1,2],gpu:a100:4\nb,"gpu:v100:1,gpu:t4:1"\nNodeName=c',
        "#NodeName=old Gres=gpu:k80:1\nGresTypes=gpu\nNodeName=DEFAULT Gres=gpu:a100:4\n"
        "nodename=a[1-2] # new\n"
        "NodeName=b CPUs=4 \\\n  Gres=gpu:v100:1,\\\n  gpu:t4:no_consume:1\n"
        'NodeName=c Gres=""\nPartitionName=p Nodes=ALL',
        "NodeName=a[1-2] Name=gpu Type=a100 File=/dev/nvidia[0-3]\nNodeName=b Name=gpu Type=v100\n"
        "NodeName=b Name=gpu Type=t4\nNodeName=b Name=mps Count=100\nNodeName=c",
        "NodeName=a[1-2] Arch=x86_64\nGres=gpu:a100:8\nReason=was Gres=gpu:k80:1\n\nNodeName=b\n"
        "   Gres=gpu:v100:1(S:0),gpu:t4:1(S:1)\n   GresUsed=gpu:k80:0\n\nNodeName=c\n   Gres=(null)",
    ],
)
def test_slurm(text):
    assert machines_of(text) == SLURM


def test_a_type_that_names_no_model_is_listed():
    assert machines_of("a gpu:tesla:2\nb gpu:2\nc gpu:80:2\nd gpu:mi250x:8") == {
        "a": "unknown-gpu",
        "b": "incomplete",
        "c": "incomplete",
        "d": "gfx90a",
    }


def test_features_stand_in_for_a_type():
    text = (
        "CLUSTER: one\nNODELIST GRES AVAIL_FEATURES\na gpu:4 GPU_SKU:A100_SXM4,GPU_MEM:40GB\nb (null) v100\n"
    )
    assert machines_of(text + "c (null) a2,ib") == {"a": "8.0", "b": "7.0", "c": "no-gpu"}
    report, _ = check_fleet("a gpu:h100:1 ib,aarch64")
    assert report["results"][0]["processor"] == "aarch64"


def test_gres_conf_completes_slurm_conf():
    nodes = "NodeName=a[1-2] Gres=gpu:2\nNodeName=b Gres=gpu:t4:1,gpu:2\n"
    resources = "NodeName=a1 Name=gpu Type=a100\nNodeName=c AutoDetect=nvml\n"
    for text in (nodes + resources, resources + nodes):
        assert machines_of(text) == {"a1": "8.0", "a2": "incomplete", "b": "incomplete", "c": "incomplete"}


@pytest.mark.parametrize("answer", ["GPU 0: Tesla T4 (UUID: GPU-1)", "name, compute_cap\nTesla T4, 7.5"])
@pytest.mark.parametrize(
    "success, failure",
    [
        ("{} | CHANGED | rc=0 >>", '{} | UNREACHABLE! => {{\n    "changed": false\n}}'),
        ("{} | SUCCESS | rc=0 >>", "{} | FAILED | rc=127 >>\n/bin/sh: 1: nvidia-smi: not found"),
        ("[1] 10:00:00 [SUCCESS] {}", "[2] 10:00:01 [FAILURE] {} Exited with error code 255"),
        ("=== {} ===", "=== {} ==="),
    ],
)
def test_a_host_with_nothing_under_its_banner_is_listed(success, failure, answer):
    lines = [failure.format("n1"), success.format("n2"), answer, failure.format("n3")]
    assert machines_of("\n".join(lines)) == {"n1": "no-record", "n2": "7.5", "n3": "no-record"}


@pytest.mark.parametrize(
    "text, expected",
    [
        ("n: Tesla T4, 470.82.01", "7.5 11.4"),
        (
            "n: GPU 0,1: NVIDIA A10\nn: GPU 0,1 Compute Capability: 8.6\nn: CUDA Driver Version: 535.54",
            "8.6 12.2",
        ),
        ("n: Name: gfx1100\nn: Name: gfx1036", "gfx1036, gfx1100"),
        ("=== nvidia-smi ===\n=== Rack1 ===\nhost,gpu\nn,T4", "7.5"),
    ],
)
def test_shorter_reports(text, expected):
    assert machines_of(text) == {"n": expected}


def test_a_first_row_without_a_gpu_is_no_title():
    assert machines_of("a tmpfs:10G 64\nb gpu:t4:1 8") == {"a": "no-gpu", "b": "7.5"}


def test_a_machine_that_only_left_an_error_in_a_loop_is_listed():
    text = "ssh: connect to host a port 22: No route to host\nGPU 0: T4\nbash: nvidia-smi: command not found"
    assert machines_of(text) == {"line 1": "no-record", "line 2": "7.5", "line 3": "no-record"}


def test_host_lists():
    found = machines_of('host,gpu\n"r[1-2]n[09-10], x,nid[0000009-0000010]",t4')
    assert set(machines_of("a[1-2],b: A100, 8.0, 535.54\nc,d: GPU 0: T4")) == {"a1", "a2", "b", "c", "d"}
    assert set(machines_of("host,notes,gpu\nn,todo: paint,T4")) == {"n"}
    assert set(found) == {"r1n09", "r1n10", "r2n09", "r2n10", "x", "nid0000009", "nid0000010"}


GKE, TYPE = "cloud.google.com/gke-accelerator", "node.kubernetes.io/instance-type"
AMD = {"amd.com/gpu": "8"}


@pytest.mark.parametrize(
    "labels, resources, expected",
    [
        ({GKE: "nvidia-h100-mega-80gb"}, None, "9.0"),
        ({GKE: "nvidia-tesla-t4-vws"}, {"nvidia.com/gpu.shared": "4"}, "7.5"),
        ({GKE: "nvidia-l4", "cloud.google.com/cuda.driver-version.full": "470.82.01"}, None, "8.9 11.4"),
        ({GKE: "nvidia-l4"}, {}, "not-allocatable"),
        ({GKE: "nvidia-z9"}, None, "unknown-gpu"),
        ({"karpenter.k8s.aws/instance-gpu-name": "a10g"}, None, "8.6"),
        ({"eks.amazonaws.com/instance-gpu-name": "rtx-pro-server-6000"}, None, "12.0"),
        ({"k8s.amazonaws.com/accelerator": "vgpu", TYPE: "g4dn.xlarge"}, None, "7.5"),
        ({"karpenter.azure.com/sku-gpu-name": "A100"}, {"nvidia.com/mig-1g.10gb": "7"}, "8.0"),
        ({"kubernetes.azure.com/accelerator": "nvidia", TYPE: "Standard_NC4as_T4_v3"}, None, "7.5"),
        ({"kubernetes.azure.com/accelerator": "nvidia", TYPE: "Standard_NX9"}, None, "unlabelled"),
        ({TYPE: "Standard_ND96isr_MI300X_v5"}, AMD, "gfx942"),
        ({"amd.com/gpu.product-name": "AMD_Instinct_MI300X_OAM"}, {"amd.com/cpx_nps4": "64"}, "gfx942"),
        ({"beta.amd.com/gpu.product-name.Instinct_MI210": "2"}, AMD, "gfx90a"),
        ({"amd.com/gpu.product-name": "Instinct_MI210"}, {"amd.com/gpu": "0"}, "not-allocatable"),
        ({"amd.com/gpu.device-id": "744c"}, AMD, "gfx1100"),
        ({"amd.com/gpu.family": "AI"}, AMD, "unlabelled"),
        ({TYPE: "m5.large"}, {"nvidia.com/hostdev": "8", "nvidia.com/mlnxnics": "0"}, "no-gpu"),
    ],
)
def test_managed_kubernetes(labels, resources, expected):
    assert machines_of(node_list(managed_node("n", labels, resources))) == {"n": expected}


def test_a_network_card_does_not_hide_that_no_gpu_is_offered():
    down = node("n", A100, offered="0")
    down["status"]["allocatable"]["nvidia.com/hostdev"] = "8"
    assert machines_of(node_list(down)) == {"n": "not-allocatable"}


def test_an_affinity_selects_the_labels_that_were_used():
    labels = {GKE: "nvidia-l4", "kubernetes.io/arch": "amd64"}
    report, _ = check_fleet(node_list(managed_node("n", {**labels, "zone": "a"})))
    (term,) = report["fleet"]["kubernetes_affinity"]["nodeAffinity"].popitem()[1]["nodeSelectorTerms"]
    assert {each["key"]: each["values"][0] for each in term["matchExpressions"]} == labels


def test_described_nodes():
    text = (
        "Name:   {}\nRoles:  <none>\nLabels: kubernetes.io/arch=amd64\n        {}\n"
        "Annotations:  cloud.google.com/cuda.driver-version.full: 470.82.01\n"
        "Allocatable:\n  nvidia.com/gpu:  {}\n"
        "Allocated resources:\n  nvidia.com/gpu  0  0\nEvents:  <none>\n\n"
    )
    found = machines_of(text.format("a", f"{GKE}=nvidia-l4", 1) + text.format("b", f"{GKE}=nvidia-l4", 0))
    assert found == {"a": "8.9 11.4", "b": "not-allocatable"}


@pytest.mark.parametrize(
    "text, expected",
    [
        *(
            (f"Host,GPU,{t}\nn,A100,470", "8.0 11.4")
            for t in ("GPU Driver Version", "Driver Ver.", "Drivers", "Driver (NVIDIA)")
        ),
        ("host, name, kmd_version, driver_model.current, pstate\nn, A100, 470.82.01, N/A, P4", "8.0 11.4"),
        ("host, name, driver_version, kmd_version\nn, A100, [Deprecated], 610.43.02", "8.0 13.3"),
        *(
            (f"Host,GPU,{t},Driver\nn,A100,GTX 1080,535", "6.1 12.2, 8.0 12.2")
            for t in ("GPU 2", "gpu#2", "Second GPU", "Display card", "Model 2", "GPU (2)", "Other")
        ),
        ("Host,GPU0,GPU1,GPU2\nn,A100,-,T4", "7.5, 8.0"),
        ("Host,GPUs,Driver\nn,8x A100,535", "8.0 12.2"),
        ("Host,GPUs,GPU model,GPU memory,GPU vendor\nn,8,A100,81920 MiB,NVIDIA", "8.0"),
        (
            "Host,GPU,Room,Slot,Watts,RAM,NIC driver,Notes,Alias\n"
            "n,T4,B200,A2,450.00,384,5.8,was a GTX 1080,gpu470",
            "7.5",
        ),
        ("Host,Type,Role,Model,Driver\nn,Server,GPU,V100,470", "7.0 11.4"),
        ("Host,Type,Role,Model,Driver\nn,Server,GPU,,", "incomplete"),
        ("Host,Type,Role,Model,Driver\nn,Server,GPU", "incomplete"),
        ("host,gpu\nnotes,driver,node,gpu\nx,470,n,T4", "7.5 11.4"),
        ("Our A100 and T4 nodes\nhost,gpu\nn,T4", "7.5"),
    ],
)
def test_a_cell_that_holds_a_gpu_or_driver_is_used(text, expected):
    assert machines_of(text) == {"n": expected}


def test_a_host_may_be_called_like_a_title():
    text = "Host,Partition,GPU\ngpu1,gpu,RTX 4090 Laptop GPU\ngpu2,gpu,\nserver,gpu,gpu:t4:1"
    assert machines_of(text) == {"gpu1": "8.9", "gpu2": "incomplete", "server": "7.5"}
    assert machines_of("host,gpu\ntotal,t4\nTotal:,") == {"total": "7.5"}


@pytest.mark.parametrize(
    "text, words",
    [
        ("Host,GPU,Treiber\nn,A100,470.82.01", "column 3, 'Treiber', seems to be a driver"),
        ("Host,GPU,Driver,Old driver\nn,A100,580,470", "'Old driver', seems to be a driver"),
        ("Host,GPU,Old driver,New driver\nn,A100,470,580", "'Old driver' and 'New driver' could mean"),
        ("Host,GPU,NVIDIA version\nn,A100,470", "'NVIDIA version', seems to be a driver"),
        ("Host,GPU\nn,GPU 0: T4; GPU 1: A100", "names several GPUs"),
        ("gpu* n gpu:t4:1\nm gpu:t4:1", "needs sinfo's header"),
        ("3 gpu:t4:1\n3 gpu:a100:1", "needs sinfo's header"),
        ("gpu* gpu:t4:1", "needs sinfo's header"),
        ("=== Rack1 ===\nhost,gpu\nn,T4\nm V100 470", "line 4: 'm V100 470' is not"),
        ("Host,GPU,Spare\nn,A100,V100", "'Spare', seems to be a GPU"),
        ("Host,GPU,GPU 2\nn,A100,GTX 9999", "'GTX 9999' is not a known GPU"),
        ("Host,Type,Role,Model\nn,Server,GPU,TBD", "'TBD' is not a known GPU"),
        ("m,V100,470\nhost,gpu,driver\nn,T4,535", "line 1: 'm,V100,470' is not"),
        ("m V100 470\nhost,gpu,driver\nn,T4,535", "line 1: 'm V100 470' is not"),
        ("Driver version: 470.82.01\nhost,gpu\nn,T4", "line 1: this driver is of no machine"),
        ("GPU 0: Tesla T4 (UUID: GPU-1)\n|m|V100|470|", "line 2: '|m|V100|470|' is not"),
        ("NODELIST GRES\nn gpu:a10", "'gpu:a10' seems cut short"),
        ("NODELIST    GRES\nn01,n05,n09 gpu:a10:1", "'n01,n05,n09' seems cut short"),
        ("NODELIST GRES\nn[1-2]gpu:a10:1 x", "do not match the header"),
        ("PARTITION AVAIL NODES STATE NODELIST\ngpu* up 2 idle n[1-2]", "has no GRES column"),
        ("NodeName=a Gres=gpu:t4:1\nInclude /etc/slurm/nodes.conf", "may hold more nodes"),
        ("   Gres=gpu:v100:1\nNodeName=a Gres=gpu:t4:1", "has no NodeName before it"),
        ('NodeName="a Gres=gpu:t4:1"', "quotes of NodeName"),
        ("r[1-2]n[1-2 gpu:t4:1", "'r[1-2]n[1-2' is not a range"),
        ("r[0-9999]n[0-9999] gpu:t4:1", "limit of 1000000 machines"),
        pytest.param("r" + "[1,1,1,1]" * 20 + " gpu:t4:1", "limit of 1000000 machines", id="repeats"),
        ("n gpu:t4:129", "limit of 128 GPUs"),
        pytest.param(record("n", *[A100] * 129), "limit of 128 GPUs", id="record"),
        pytest.param("n: A100, 8.0, 535.54\n" * 129, "limit of 128 GPUs", id="rows"),
        pytest.param("".join(f"GPU {i}: Tesla T4\n" for i in range(129)), "limit of 128 GPUs", id="list"),
        pytest.param(record("n", ("A" * 201, "8.0")), "at most 200 bytes", id="name"),
        pytest.param(f"GPU 0: {'A' * 201}", "at most 200 bytes", id="listed name"),
        pytest.param("n" * 255 + "[1-2] gpu:t4:1", "at most 255 bytes", id="host"),
    ],
)
def test_what_may_hide_a_machine_is_refused(text, words):
    done = run("check", *CODE, "--fleet", "-", input=text)
    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr


def test_the_limits_themselves_are_allowed():
    assert machines_of(record("n", *[("A" * 200, "8.0")] * 128) + "\n" + "m: A100, 8.0, 535.54\n" * 128) == {
        "n": "8.0 12.2",
        "m": "8.0 12.2",
    }
