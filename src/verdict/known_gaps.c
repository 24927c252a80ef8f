/* The expected gaps that ship with kernfit. docs/expected-gaps.md gives the evidence for each. */
#include "verdict/known_gaps.h"

#include "base/array.h"

#include <limits.h>

#define WIDEST(files, library)                                                                               \
    { {sizeof(kf_gap), files, NULL, NULL, true, library " chooses among its modules at run time"}, 0, -1 }
/* NVIDIA's own names only, and as auditwheel changes them, so that nobody's wrapper passes. */
#define CHOOSES(name, library)                                                                               \
    WIDEST("lib" name ".so*", library), WIDEST("lib" name "-*.so*", library),                                \
        WIDEST("lib" name "_static*.a", library), WIDEST(name "64_*.dll", library)
#define USED_ON(from, to, files, why)                                                                        \
    { {sizeof(kf_gap), files, NULL, NULL, false, why}, from, to }

static const kf_known_gap gaps[] = {
    CHOOSES("cublas", "cuBLAS"),
    CHOOSES("cublasLt", "cuBLAS"),
    CHOOSES("cudnn", "cuDNN"),
    CHOOSES("cudnn_adv*", "cuDNN"),
    CHOOSES("cudnn_cnn*", "cuDNN"),
    CHOOSES("cudnn_ops*", "cuDNN"),
    CHOOSES("cudnn_engines_*", "cuDNN"),
    CHOOSES("cusparse", "cuSPARSE"),
    CHOOSES("cusparseLt", "cuSPARSELt"),
    WIDEST("cusparseLt.dll", "cuSPARSELt"),
    CHOOSES("cusolver", "cuSOLVER"),
    CHOOSES("cusolverMg", "cuSOLVER"),
    USED_ON(80, INT_MAX, "libcusparseLt*.so*", "cuSPARSELt serves sparse tensor cores, which came with 8.0"),
    USED_ON(80, INT_MAX, "cusparseLt.dll", "cuSPARSELt serves sparse tensor cores, which came with 8.0"),
    USED_ON(90, 99, "_flashmla_*", "vLLM uses FlashMLA only on the GPUs that it was built for"),
    USED_ON(80, INT_MAX, "_vllm_fa2_C*", "vLLM uses FlashAttention 2 only from 8.0 on"),
    USED_ON(90, 99, "_vllm_fa3_C*", "vLLM chooses FlashAttention 3 only on 9.0"),
    USED_ON(100, 109, "_deepselect_C*", "vLLM uses DeepSelect only on 10.x"),
    USED_ON(90, 109, "_flashkda_C*", "vLLM uses FlashKDA only on the GPUs that it was built for"),
};

const kf_known_gap *kf_known_gaps(size_t *count) {
    *count = KF_COUNT(gaps);
    return gaps;
}
