"""AMD's GPUs on a FakeMachine, as the kernel's KFD topology shows them.

The figures of the first five are those of public dumps, in the test data of ROCm's k8s-device-plugin and
rocprofiler-sdk. Memory sizes and the others are made up.
"""

NODES = "sys/class/kfd/kfd/topology/nodes"
FIELDS = ["gfx_target_version", "device_id", "simd_count", "simd_per_cu", "wave_front_size", "capability"]


def _gpu(*values, **more):
    return {**dict(zip(FIELDS, values)), **more}


MI210 = _gpu(90010, 29711, 416, 4, 64, 746037888, unique_id=1801979520617338022)
MI308X_PARTITION = _gpu(90402, 29858, 80, 4, 64, 746037888, unique_id=598046273873802902)
MI350X = _gpu(90500, 30112, 1024, 4, 64, 2889327232, unique_id=5176797314141101417)
W7500 = _gpu(110002, 29833, 56, 2, 32, 671326848)
MI25_UNDER_AN_OLD_KERNEL = {"device_id": 26720, "simd_count": 256, "simd_per_cu": 4, "capability": 8832}
MI100 = _gpu(90008, 0x738C, 480, 4, 64, 0x4000000)
RX_6700 = _gpu(100301, 0x73DF, 80, 2, 32, 0)
RYZEN_GRAPHICS = _gpu(100306, 0x164E, 4, 2, 32, 0)


def _lines(properties):
    return "".join(f"{name} {value}\n" for name, value in properties.items())


def add_amd_gpus(machine, *gpus):
    """Node 0 is the CPU. GPU n is at bus 0x40 + n, has render node 128 + n, and 16 GiB."""
    machine.write(f"{NODES}/0/properties", _lines({"cpu_cores_count": 8, "simd_count": 0, "vendor_id": 0}))
    machine.write("dev/kfd")
    for position, gpu in enumerate(gpus):
        place = {"vendor_id": 4098, "location_id": (0x40 + position) << 8, "drm_render_minor": 128 + position}
        machine.write(f"{NODES}/{position + 1}/properties", _lines({"cpu_cores_count": 0, **place, **gpu}))
        bank = {"heap_type": 1, "size_in_bytes": 16 << 30, "width": 4096, "mem_clk_max": 1600}
        machine.write(f"{NODES}/{position + 1}/mem_banks/0/properties", _lines(bank))
        machine.write(f"dev/dri/renderD{128 + position}")
        machine.add_pci_device(f"0000:{0x40 + position:02x}:00.0", "amdgpu", "0x1002")
    return machine
