"""Machines in the formats that --fleet reads."""

import json

from command import run_json

CUDA_OF_BRANCH = {"470": "11.4", "535": "12.2", "550": "12.4", "570": "12.8", "580": "13.0"}
T4, A100, H100 = ("Tesla T4", "7.5"), ("NVIDIA A100-SXM4-80GB", "8.0"), ("NVIDIA H100 80GB HBM3", "9.0")
# Fails on T4, and under a driver before CUDA 12; needs the JIT on H100.
CODE = ["--targets", "sm_80,compute_80", "--toolkit", "12.2"]


def record(host, *gpus, driver="535.104.05", **more):
    return json.dumps(
        {
            "schema": 1,
            "host": host,
            "state": "ok",
            "driver": {"version": driver, "cuda": CUDA_OF_BRANCH[driver[:3]]},
            "gpus": [{"name": name, "capability": capability} for name, capability in gpus],
            **more,
        }
    )


def node(name, gpu=None, driver="535.104.05", spelling="full", offered="8", labels=None):
    """A Kubernetes node, with the labels of GPU feature discovery if it has a GPU."""
    found = {}
    if gpu:
        cuda = CUDA_OF_BRANCH[driver[:3]]
        found = {"gpu.product": gpu[0].replace(" ", "-")}
        found |= zip(["gpu.compute.major", "gpu.compute.minor"], gpu[1].split("."))
        if spelling == "full":
            found |= {"cuda.driver-version.full": driver, "cuda.runtime-version.full": cuda}
        else:
            infix, last = {"parts": ("-version", "revision"), "old": ("", "rev")}[spelling]
            parts = [*driver.split("."), ""]
            found |= zip([f"cuda.driver{infix}.{part}" for part in ("major", "minor", last)], parts)
            found |= zip([f"cuda.runtime{infix}.{part}" for part in ("major", "minor")], cuda.split("."))
    labels = {"kubernetes.io/hostname": name, **(labels or {})}
    labels |= {f"nvidia.com/{key}": value for key, value in found.items()}
    resources = {"cpu": "8", "memory": "8Gi", "pods": "110", **({"nvidia.com/gpu": offered} if gpu else {})}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "status": {"allocatable": resources, "capacity": resources},
    }


def managed_node(name, labels, resources=None, annotations=None):
    """A Kubernetes node without GPU feature discovery."""
    metadata = {"name": name, "labels": labels, "annotations": annotations or {}}
    resources = {"cpu": "8", **({"nvidia.com/gpu": "1"} if resources is None else resources)}
    return {**node(name), "metadata": metadata, "status": {"allocatable": resources, "capacity": resources}}


def node_list(*nodes):
    return json.dumps({"apiVersion": "v1", "items": nodes, "kind": "List", "metadata": {}}, indent=4)


def check_fleet(text, *arguments):
    """The report and the exit status of CODE on a fleet that comes through a pipe."""
    return run_json("check", *CODE, "--fleet", "-", *arguments, input=text)


def groups_of(report):
    return [(r["gpu"], r["driver"], r["verdict"], r["hosts"]) for r in report["results"]]


def unjudged_of(report):
    return {host: group["state"] for group in report["fleet"]["unjudged"] for host in group["hosts"]}


# By tool, a report in its layout with made-up values, and its machine's capabilities and CUDA version.
REPORTS = {
    "nvidia-smi": (
        """Mon Jan  1 10:00:00 2024
+-----------------------------------------------------------------+
| NVIDIA-SMI 470.82.01   Driver Version: 470.82.01   CUDA Version: 11.4 |
|-------------------------------+----------------------+----------+
| GPU  Name        Persistence-M| Bus-Id        Disp.A | Volatile |
|===============================+======================+==========|
|   0  Tesla V100-SXM2...  Off  | 00000000:01:00.0 Off |        0 |
| N/A   30C    P4     9W /  70W |      3MiB / 15109MiB |  Default |
|   1  Tesla T4            On   | 00000000:02:00.0 Off |        0 |
+-------------------------------+----------------------+----------+

| Processes:                                                      |
|    0   N/A  N/A      535      C   python               580MiB   |
""",
        "7.0 11.4, 7.5 11.4",
    ),
    "nvidia-smi -L": (
        """GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-1)
  MIG 3g.20gb     Device  0: (UUID: MIG-2)
GPU 1: NVIDIA A100-SXM4-40GB (UUID: GPU-3)
""",
        "8.0",
    ),
    "nvidia-smi -q": (
        """==============NVSMI LOG==============

Timestamp                 : Mon Jan  1 10:00:00 2024
KMD Version               : 610.43.02
CUDA UMD Version          : 13.3

GPU 00000000:01:00.0
    Product Name          : NVIDIA GeForce RTX 2060
    Driver Model
        Current           : N/A
    vGPU Software Licensed Product
        Product Name      : NVIDIA Virtual Compute Server
    Clocks
        Graphics          : 300 MHz
""",
        "7.5 13.3",
    ),
    "collect_env": (
        """PyTorch version: 2.1.0+cu121
OS: Ubuntu 20.04.6 LTS (x86_64)
CUDA runtime version: 12.1.105
GPU models and configuration:
GPU 0: NVIDIA A10
GPU 1: NVIDIA A10

Nvidia driver version: 535.54.03
CPU:
Architecture:   x86_64
Model name:     A processor, with 8 cores
Name=A processor as Windows names it
[pip3] numpy==1.26.0
GPU Topology:
\tGPU0\tGPU1\tCPU Affinity
GPU0\t X \tPHB\t0-7\t\tN/A
NVIDIA_REQUIRE_CUDA=cuda>=12.1 brand=tesla,driver>=470,driver<471
""",
        "8.6 12.2",
    ),
    "rocminfo": (
        """\x1b[37mROCk module is loaded\x1b[0m
=====================
HSA System Attributes
  Name:                    gfx90a
  Marketing Name:          AMD Instinct MI210
      Name:                    amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-
*** Done ***
""",
        "gfx90a:sramecc+:xnack-",
    ),
}
