"""Runs operations of each CUDA library, and prints a hash of each result and the libraries it loaded."""

import hashlib
import json
import os
import tempfile
from pathlib import Path

os.environ |= {"CUBLAS_WORKSPACE_CONFIG": ":4096:8", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
os.environ |= {"XLA_FLAGS": "--xla_gpu_autotune_level=0", "CUPY_CACHE_IN_MEMORY": "1"}

import numpy
import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

HALVES = (torch.float16, torch.bfloat16)
torch.backends.cudnn.deterministic = True


def random(*shape, dtype=torch.float32):
    return torch.randn(*shape, device="cuda").to(dtype)


def product(dtype, size):
    return random(size, size, dtype=dtype) @ random(size, size, dtype=dtype)


def tf32_product():
    torch.set_float32_matmul_precision("high")
    result = product(torch.float32, 2048)
    torch.set_float32_matmul_precision("highest")
    return result


def fp8_product():
    a, b = (random(512, 512, dtype=torch.float8_e4m3fn) for _ in range(2))
    one = torch.ones((), device="cuda")
    return torch._scaled_mm(a, b.t(), one, one, out_dtype=torch.bfloat16)


def convolution(dtype, layout, groups=1):
    x = random(8, 64, 56, 56, dtype=dtype).contiguous(memory_format=layout).requires_grad_()
    w = random(64, 64 // groups, 3, 3, dtype=dtype).contiguous(memory_format=layout).requires_grad_()
    y = functional.conv2d(x, w, padding=1, groups=groups)
    return y, *torch.autograd.grad(y, (x, w), y.detach())


def attention(backend):
    with sdpa_kernel(backend):
        return functional.scaled_dot_product_attention(
            *(random(2, 8, 512, 64, dtype=torch.bfloat16) for _ in "qkv")
        )


def positive():
    a = random(300, 300, dtype=torch.float64)
    return a @ a.T + torch.eye(300, device="cuda")


def sparse():
    return (random(300, 300) > 1.5).float().to_sparse_csr()


def whole_numbers(*shape):
    """Sums of these are exact, in whatever order a library adds them."""
    return (random(*shape) * 4).round()


def semi_structured():
    mask = torch.tensor([1, 0, 1, 0], device="cuda").tile(128, 32)
    return (
        torch.sparse.to_sparse_semi_structured((whole_numbers(128, 128) * mask).half())
        @ whole_numbers(128, 128).half()
    )


def nccl():
    from torch import distributed

    with tempfile.TemporaryDirectory() as folder:
        distributed.init_process_group("nccl", f"file://{folder}/store", rank=0, world_size=1)
        x, y = random(1 << 20), random(1 << 20)
        # With one rank, only a scaled sum and a transfer launch kernels.
        distributed.all_reduce(x, distributed._make_nccl_premul_sum(0.5))
        distributed.all_to_all_single(y, x)
        torch.cuda.synchronize()
        distributed.destroy_process_group()
    return x, y


def resnet():
    import torchvision

    return torchvision.models.resnet18().cuda()(random(4, 3, 224, 224))


def with_cupy():
    import cupy
    from cupyx.scipy import sparse as matrices
    from cupyx.scipy.sparse.linalg import spsolve

    a = cupy.random.RandomState(1).rand(256, 256)
    system = matrices.csr_matrix(cupy.where(a > 0.95, a, 0) + 9 * cupy.eye(256))
    results = a @ a, cupy.sort(a.ravel()), cupy.fft.fft2(a), cupy.linalg.inv(a), spsolve(system, a[0])
    return tuple(each.get() for each in results)


def many_transforms():
    """cuFFT has code for each size in a data section, much of it PTX."""
    sizes = [*range(3, 400, 23), 625, 2187, 4096, 6000, 16807, 32768]
    return tuple(
        torch.fft.fft(random(4, size, dtype=dtype))
        for size in sizes
        for dtype in (torch.float32, torch.complex64, torch.complex128)
    )


def transform_with_callback():
    """cuFFT links the callback with the LTO IR of its own kernels."""
    import cupy

    code = """__device__ float2 doubled(void *in, unsigned long long at, void *, void *) {
        float2 value = static_cast<float2 *>(in)[at];
        return make_float2(2 * value.x, 2 * value.y);
    }"""
    inputs = [
        cupy.arange(8 * size, dtype=cupy.complex64).reshape(8, size) for size in (128, 1000, 4096, 16384)
    ]
    with cupy.fft.config.set_cufft_callbacks(cb_load=code, cb_load_name="doubled", cb_ver="jit"):
        return tuple(cupy.fft.fft(each).get() for each in inputs)


def with_jax():
    import jax

    assert jax.default_backend() == "gpu"
    a = jax.random.normal(jax.random.key(1), (256, 256))
    image = jax.lax.conv(a.reshape(1, 16, 64, 64), a[:, :9].reshape(16, 16, 3, 3), (1, 1), "SAME")
    return a @ a, image, jax.numpy.fft.fft2(a), jax.numpy.linalg.qr(a)[0], jax.numpy.sort(a)


OPERATIONS = {
    **{
        f"cuBLAS {dtype} {size}": lambda dtype=dtype, size=size: product(dtype, size)
        for dtype in (*HALVES, torch.float32, torch.float64, torch.complex64)
        for size in (33, 2048)
    },
    "cuBLAS tf32": tf32_product,
    "cuBLAS fp8": fp8_product,
    "cuBLAS int8": lambda: torch._int_mm(*(whole_numbers(256, 256).to(torch.int8) for _ in "ab")),
    "cuBLAS bias": lambda: functional.linear(
        *(random(*s, dtype=torch.float16) for s in [(512, 512)] * 2 + [(512,)])
    ),
    **{
        f"cuDNN {dtype} {layout}": lambda dtype=dtype, layout=layout: convolution(dtype, layout)
        for dtype in (*HALVES, torch.float32)
        for layout in (torch.contiguous_format, torch.channels_last)
    },
    "cuDNN groups": lambda: convolution(torch.float16, torch.channels_last, 8),
    "cuDNN LSTM": lambda: torch.nn.LSTM(128, 128, 2).cuda()(random(20, 8, 128))[0],
    **{
        f"attention {name}": lambda name=name: attention(getattr(SDPBackend, f"{name}_ATTENTION"))
        for name in ("FLASH", "EFFICIENT", "CUDNN")
    },
    **{
        f"cuFFT {size}": lambda size=size: torch.fft.rfft(random(8, size))
        for size in (1024, 1000, 1009, 1 << 18)
    },
    "cuFFT 2D double": lambda: torch.fft.fft2(random(96, 120, dtype=torch.complex128)),
    "cuFFT sizes": many_transforms,
    "cuFFT callback": transform_with_callback,
    "cuFFT half": lambda: torch.view_as_real(torch.fft.rfft(random(8, 256, dtype=torch.float16))),
    **{
        f"cuSOLVER {name}": lambda name=name: getattr(torch.linalg, name)(positive())
        for name in ("cholesky", "eigh", "svd", "qr", "inv")
    },
    "cuSPARSE matrix": lambda: sparse() @ whole_numbers(300, 64),
    "cuSPARSE vector": lambda: sparse() @ whole_numbers(300),
    "cuSPARSE both": lambda: (sparse() @ sparse()).to_dense(),
    "cuSPARSELt": semi_structured,
    "sort": lambda: random(1 << 20).sort(),
    "NCCL": nccl,
    "ResNet": resnet,
    "CuPy": with_cupy,
    "JAX": with_jax,
}


def hash_of(operation):
    torch.manual_seed(1)
    digest = hashlib.sha256()
    try:
        results = operation()
        for each in results if isinstance(results, tuple) else [results]:
            if isinstance(each, torch.Tensor):
                each = each.detach().cpu().resolve_conj().contiguous().flatten().view(torch.uint8)
            digest.update(numpy.asarray(each).tobytes())
    except Exception as error:
        return f"failed: {error!r}"
    return digest.hexdigest()


if __name__ == "__main__":
    hashes = {name: hash_of(operation) for name, operation in OPERATIONS.items()}
    mapped = {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
    print(json.dumps({"hashes": hashes, "libraries": sorted(path for path in mapped if ".so" in path)}))
