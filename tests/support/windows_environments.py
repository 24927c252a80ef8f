"""Small environments as Windows lays them out, with DLLs that are written byte by byte."""

import struct

import forge
from forged_environments import WIDE, Environment

PAGE = 0x1000


def dll(targets=None, *, imports=None, exports=(), machine=0x8664):
    """`imports` maps the name of each DLL to the functions taken from it, or is a list of names."""
    imports = imports if isinstance(imports, dict) else dict.fromkeys(imports or (), ())
    data = bytearray(40)

    def add(content):
        data.extend(content)
        return PAGE + len(data) - len(content)

    def words(kind, values):
        return add(struct.pack(f"<{len(values)}{kind}", *values))

    names = words("I", [add(f"{name}\0".encode()) for name in sorted(exports)])
    struct.pack_into("<III", data, 24, len(exports), 0, names)
    exports_size = len(data)
    entries = []
    for name, functions in imports.items():
        wanted = words("Q", [*(add(f"\0\0{each}\0".encode()) for each in functions), 0])
        entries += [wanted, 0, 0, add(f"{name}\0".encode()), wanted]
    table = words("I", [*entries, 0, 0, 0, 0, 0])
    sections = {
        ".rdata": bytes(data),
        **({".nv_fatb": forge.module(targets, toolkit="12.0")} if targets else {}),
    }
    optional = struct.pack("<H106xI4I112x", 0x20B, 16, PAGE, exports_size, table, 20)
    head = (
        struct.pack("<2s58xI4sHH12xHH", b"MZ", 64, b"PE", machine, len(sections), len(optional), 0x2022)
        + optional
    )
    body = b""
    for name, content in sections.items():
        at = PAGE + len(body)
        head += struct.pack("<8s4I12xI", name.encode(), len(content), at, len(content), at, 0x40000040)
        body += content + bytes(-len(content) % PAGE)
    return head.ljust(PAGE, b"\0") + body


class WindowsEnvironment(Environment):
    """A venv, or with `listed` an embedded Python whose ._pth file has those lines."""

    def __init__(self, folder, listed=None):
        self.prefix, self.installer, self.site = folder, "pip", folder / "Lib/site-packages"
        (self.site / "pip").mkdir(parents=True)
        if listed:
            (folder / "python312._pth").write_text("\r\n".join(listed))
            files = ["python.exe", "python3.dll", "python312.dll"]
        else:
            (folder / "pyvenv.cfg").write_text("home = C:\\Python312\r\nversion = 3.12.4\r\n")
            (folder / "Scripts").mkdir()
            files = ["Scripts/python.exe"]
        for name in files:
            (folder / name).write_bytes(dll())

    def install_torch(self, version="2.6.0+cu124", targets=WIDE):
        files = {"torch/lib/c10.dll": dll(exports=["current", "other"], imports=["KERNEL32.dll"])}
        files["torch/lib/torch_python.dll"] = dll(
            imports={"c10.dll": ["current"], "python312.dll": ["Py_Main"]}
        )
        if targets:
            files["torch/lib/cudart64_12.dll"] = dll(exports=["cudaMalloc"])
            files["torch/lib/torch_cuda.dll"] = dll(
                targets, imports=["c10.dll", "cudart64_12.dll", "nvcuda.dll"]
            )
        only_on_linux = ['nvidia-cuda-runtime-cu12==12.4.127; platform_system == "Linux"']
        return self.install("torch", version, files, only_on_linux)
