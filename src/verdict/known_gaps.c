/* The expected gaps that ship with kernfit. docs/packages.md gives the evidence for each. */
#include "verdict/known_gaps.h"

#include "base/array.h"

#include <limits.h>

#define WIDEST(files, library)                                                                               \
    { {sizeof(kf_gap), files, NULL, NULL, true, library " chooses among its modules at run time"}, 0, -1 }
/* NVIDIA's own names only, and as auditwheel changes them, so that nobody's wrapper passes. */
#define CHOOSES(name, library)                                                                               \
    WIDEST("lib" name ".so*", library), WIDEST("lib" name "-*.so*", library),                                \
        WIDEST("lib" name "_static*.a", library), WIDEST(name "64_*.dll", library)
#define KERNELS_USED_ON(from, to, files, kernels, why)                                                       \
    { {sizeof(kf_gap), files, kernels, NULL, false, why}, from, to }
#define USED_ON(from, to, files, why) KERNELS_USED_ON(from, to, files, NULL, why)
/* Open3D's own modules have fewer targets than cuBLAS's, so WIDEST would stop judging them.
   Open3D needs 7.5, so nothing is excused before that. */
#define OPEN3D_CUBLAS(to, kernels)                                                                           \
    KERNELS_USED_ON(0, to, "libOpen3D.so*", kernels, "the cuBLAS in Open3D keeps kernels for older GPUs")
#define DENOISER(from, to, kernels)                                                                          \
    KERNELS_USED_ON(from, to, "*OpenImageDenoise_device_cuda.*", kernels,                                    \
                    "Open Image Denoise has one set of convolutions for 7.x, and one for newer GPUs")

static const kf_known_gap gaps[] = {
    CHOOSES("cublas", "cuBLAS"),
    CHOOSES("cublasLt", "cuBLAS"),
    CHOOSES("cudnn", "cuDNN"),
    CHOOSES("cudnn_cnn*", "cuDNN"),
    CHOOSES("cudnn_engines_*", "cuDNN"),
    CHOOSES("cusparse", "cuSPARSE"),
    CHOOSES("cusparseLt", "cuSPARSELt"),
    WIDEST("cusparseLt.dll", "cuSPARSELt"),
    CHOOSES("cusolver", "cuSOLVER"),
    CHOOSES("cusolverMg", "cuSOLVER"),
    USED_ON(80, INT_MAX, "libcusparseLt*.so*", "cuSPARSELt serves sparse tensor cores, which came with 8.0"),
    USED_ON(80, INT_MAX, "cusparseLt.dll", "cuSPARSELt serves sparse tensor cores, which came with 8.0"),
    USED_ON(70, INT_MAX, "*nvperf_*", "CUPTI uses PerfWorks only from 7.0 on"),
    USED_ON(90, 99, "_flashmla_*", "vLLM uses FlashMLA only on the GPUs that it was built for"),
    USED_ON(80, INT_MAX, "_vllm_fa2_C*", "vLLM uses FlashAttention 2 only from 8.0 on"),
    USED_ON(90, 99, "_vllm_fa3_C*", "vLLM chooses FlashAttention 3 only on 9.0"),
    USED_ON(100, 109, "_deepselect_C*", "vLLM uses DeepSelect only on 10.x"),
    USED_ON(90, 109, "_flashkda_C*", "vLLM uses FlashKDA only on the GPUs that it was built for"),
    USED_ON(80, 99, "sgl_kernel/flash_ops.*", "SGLang uses FlashAttention 3 only on 8.x and 9.x"),
    USED_ON(90, 109, "sgl_kernel/flashmla_ops.*", "SGLang's FlashMLA accepts only 9.0 and 10.x"),
    USED_ON(80, INT_MAX, "xformers/flash_attn_3/_C.*", "xFormers uses FlashAttention 3 only from 8.0 on"),
    USED_ON(90, INT_MAX, "torchao/_C_cutlass_90a.*", "torchao uses its CUTLASS operators only from 9.0 on"),
    USED_ON(100, INT_MAX, "torchao/_C_mxfp8.*", "torchao uses its MXFP8 operators only from 10.0 on"),
    USED_ON(100, INT_MAX, "flashinfer_cubin/*.cubin", "FlashInfer loads these cubins only from 10.0 on"),
    OPEN3D_CUBLAS(74, "maxwell_*gemm_"),
    OPEN3D_CUBLAS(74, "fermiPlus"),
    OPEN3D_CUBLAS(74, "sgemm_128x128x8_"),
    OPEN3D_CUBLAS(74, "sgemm_32x32x32_"),
    OPEN3D_CUBLAS(89, "cask_dev_cublas"),
    DENOISER(70, 79, "ImplicitGemmPipelined"),
    DENOISER(80, INT_MAX, "ImplicitGemmMultistage"),
};

const kf_known_gap *kf_known_gaps(size_t *count) {
    *count = KF_COUNT(gaps);
    return gaps;
}
