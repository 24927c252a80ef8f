/* Sources: each package's own start-up code, as its wheels ship it. */
#include "packages/frameworks.h"

#include "base/array.h"
#include "base/pattern.h"

#include <string.h>

static const kf_framework frameworks[] = {
    {KF_FAMILY_TORCH, .names = "torch pytorch", .parts = "libtorch",
     .entries =
         "libtorch_global_deps.so torch/_C.*so libtorch_cuda.so libtorch_hip.so libtorch_cuda_linalg.so "
         "torch/lib/torch_python.dll torch/lib/torch_cuda.dll torch/lib/torch_hip.dll"},
    {KF_FAMILY_TORCH_COMPANION, .names = "torchvision torchaudio"},
    {KF_FAMILY_JAX, .names = "jax", .parts = "jaxlib", .entries = "xla_*_plugin.so",
     .opens = "cudart cublas cudnn cufft cupti cusolver cusparse", .prefers_wheels = true},
    {KF_FAMILY_TENSORFLOW,
     .names = "tensorflow tensorflow_cpu tensorflow_gpu tensorflow_rocm tf_nightly tf_nightly_cpu",
     .parts = "libtensorflow*", .entries = "libtensorflow_framework.so.2 libtensorflow_cc.so.2",
     .opens = "cudart cublas cudnn cufft cusolver cusparse"},
    {KF_FAMILY_CUPY, .names = "cupy cupy_cuda* cupy_rocm*",
     .entries = "cuda/api/runtime.*so cupy/cuda/cub.*so cuda/api/runtime.*pyd cupy/cuda/cub.*pyd",
     .opens = "nvrtc", .may_open = "cublas cufft curand cusolver cusparse", .prefers_wheels = true},
    {KF_FAMILY_ONNX_RUNTIME, .names = "onnxruntime onnxruntime_gpu onnxruntime_rocm onnxruntime_migraphx",
     .entries = "libonnxruntime_providers_shared.so libonnxruntime_providers_cuda.so "
                "libonnxruntime_providers_rocm.so onnxruntime_providers_shared.dll "
                "onnxruntime_providers_cuda.dll",
     .preload_call = "onnxruntime.preload_dlls()"},
    {KF_FAMILY_LLAMA_CPP, .names = "llama_cpp_python"},
    {KF_FAMILY_TRITON, .names = "triton triton_windows pytorch_triton"},
    {KF_FAMILY_OTHER, .names = "ctranslate2", .opens = "cublas"},
    {KF_FAMILY_OTHER, .names = "faiss_cpu", .gpu_twin = "faiss-gpu-cu12"},
    {KF_FAMILY_OTHER, .names = "xgboost_cpu", .gpu_twin = "xgboost"},
    {KF_FAMILY_OTHER, .names = "paddlepaddle mxnet"},
};

const kf_framework *kf_framework_named(const char *name) {
    for (size_t i = 0; i < KF_COUNT(frameworks); i++)
        if (kf_list_matches(frameworks[i].names, name))
            return &frameworks[i];
    return NULL;
}

bool kf_is_part_of(const char *name, const char *host) {
    const size_t size = strlen(host);
    if (strncmp(name, host, size) == 0 && kf_list_matches("_*_plugin _*_pjrt", name + size))
        return true;
    const kf_framework *framework = kf_framework_named(host);
    return framework && kf_list_matches(framework->parts, name);
}
