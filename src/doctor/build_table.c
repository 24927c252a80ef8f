/* Sources.
 * PyTorch: RELEASE.md, the page of previous versions and .ci/manywheel/build_cuda.sh; from 2.12 on, the list
 * in each wheel's torch/cuda/__init__.py. For ROCm, PYTORCH_ROCM_ARCH in .ci/docker/manywheel/build.sh. The
 * others: `kernfit inspect` on their wheels from PyPI, and TensorFlow's build_info.py. A row that spans
 * several releases has the targets that those which were read have in common. */
#include "doctor/builds.h"

#define TO_86 "5.0 6.0 7.0 7.5 8.0 8.6"
#define TO_90 TO_86 " 9.0"
#define FROM_75 "7.5 8.0 8.6 9.0 10.0 12.0"
#define FROM_70 "7.0 " FROM_75
#define ARM_13 "8.0 9.0 10.0 11.0 12.0"
#define ROCM_5 "gfx900 gfx906 gfx908 gfx90a gfx1030"
#define ROCM_60 ROCM_5 " gfx1100 gfx942"
#define ROCM_64 ROCM_60 " gfx1101 gfx1102 gfx1200 gfx1201"
#define ROCM_7 ROCM_64 " gfx950 gfx1150 gfx1151"
#define ROCM_FEW "gfx908 gfx90a gfx942 gfx1030 gfx1100 gfx1101 gfx1200 gfx1201"
#define JAX_TO_90 "5.0 6.0 7.0 8.0 9.0+PTX"
#define JAX_12 "5.0 6.0 7.0 8.0 9.0 10.0 12.0+PTX"
#define JAX_13 "7.5 8.0 9.0 10.0 11.0 12.0+PTX"
/* Some of TensorFlow's kernels have only PTX for its newest target. */
#define TF_12 "sm_60 sm_70 sm_80 compute_90"
#define TF_OLD "sm_50 sm_60 sm_70 sm_75 compute_80"

static const kf_build builds[] = {
    {KF_FAMILY_TORCH, "cu117", 11070, "2.0", "2.0.1", {8, 11}, {"3.7 " TO_86}, "==2.0.*"},
    {KF_FAMILY_TORCH, "cu118", 11080, "2.0", "2.0.1", {8, 11}, {"3.7 " TO_90}, NULL},
    {KF_FAMILY_TORCH, "cu118", 11080, "2.1", "2.7.1", {9, 13}, {TO_90}, NULL},
    {KF_FAMILY_TORCH, "cu121", 12010, "2.1", "2.5.1", {9, 12}, {TO_90}, "<2.5"},
    {KF_FAMILY_TORCH, "cu124", 12040, "2.4", "2.6.0", {9, 13}, {TO_90}, ">=2.5"},
    {KF_FAMILY_TORCH, "cu126", 12060, "2.6", "2.8.0", {9, 13}, {TO_90}, "==2.7.*"},
    {KF_FAMILY_TORCH, "cu126", 12060, "2.9", "2.16.0", {10, 14}, {TO_90, "8.0 9.0"}, NULL},
    {KF_FAMILY_TORCH, "cu128", 12080, "2.7", "2.7.1", {9, 13}, {FROM_75, "9.0 10.0 12.0"}, NULL},
    {KF_FAMILY_TORCH, "cu128", 12080, "2.8", "2.8.0", {9, 13}, {FROM_70}, ">=2.8"},
    {KF_FAMILY_TORCH, "cu129", 12090, "2.8", "2.8.0", {9, 13}, {FROM_70, "9.0 10.0 12.0"}, NULL},
    {KF_FAMILY_TORCH, "cu128", 12080, "2.9", "2.10.0", {10, 14}, {FROM_70, "8.0 9.0 10.0 12.0"}, ">=2.9"},
    {KF_FAMILY_TORCH, "cu128", 12080, "2.11", "2.11.0", {10, 14}, {FROM_75, "8.0 9.0 10.0 12.0"}, NULL},
    {KF_FAMILY_TORCH, "cu130", 13000, "2.9", "2.16.0", {10, 14}, {FROM_75, ARM_13}, ">=2.11,<2.15"},
    {KF_FAMILY_TORCH, "cu132", 13020, "2.12", "2.16.0", {10, 14}, {FROM_75, ARM_13}, ">=2.15"},
    {KF_FAMILY_TORCH, "rocm5.4.2", 0, "2.0", "2.0.1", {8, 11}, {ROCM_5}, NULL},
    {KF_FAMILY_TORCH, "rocm5.6", 0, "2.1", "2.1.2", {8, 11}, {ROCM_5 " gfx1100"}, NULL},
    {KF_FAMILY_TORCH, "rocm5.7", 0, "2.2", "2.2.2", {8, 12}, {ROCM_5 " gfx1100"}, NULL},
    {KF_FAMILY_TORCH, "rocm6.0", 0, "2.3", "2.3.1", {8, 12}, {ROCM_60}, NULL},
    {KF_FAMILY_TORCH, "rocm6.1", 0, "2.4", "2.6.0", {9, 12}, {ROCM_60}, NULL},
    {KF_FAMILY_TORCH, "rocm6.3", 0, "2.7", "2.7.1", {9, 13}, {ROCM_60}, NULL},
    {KF_FAMILY_TORCH, "rocm6.4", 0, "2.8", "2.9.1", {10, 14}, {ROCM_64}, NULL},
    {KF_FAMILY_TORCH, "rocm7.1", 0, "2.10", "2.10.0", {10, 14}, {ROCM_7}, NULL},
    {KF_FAMILY_TORCH, "rocm7.2", 0, "2.11", "2.13.0", {10, 14}, {ROCM_7}, NULL},

    {KF_FAMILY_JAX, "cuda12", 12030, "0.4.30", "0.6.1", {10, 13}, {JAX_TO_90, JAX_TO_90}, NULL},
    {KF_FAMILY_JAX, "cuda12", 12080, "0.6.2", "0.6.2", {10, 13}, {JAX_12, JAX_12}, NULL},
    {KF_FAMILY_JAX, "cuda12", 12090, "0.7", "0.10.2", {11, 14}, {JAX_12, JAX_12}, NULL},
    {KF_FAMILY_JAX, "cuda13", 13000, "0.7.2", "0.10.2", {11, 14}, {JAX_13, JAX_13}, NULL},
    {KF_FAMILY_JAX, "cuda12", 12090, "0.11", "0.12.0", {12, 14}, {JAX_12, JAX_12}, NULL},
    {KF_FAMILY_JAX, "cuda13", 13000, "0.11", "0.12.0", {12, 14}, {JAX_13, JAX_13}, NULL},
    {KF_FAMILY_JAX, "rocm7-local", 0, "0.10.2", "0.10.2", {11, 14}, {ROCM_7}, NULL},
    {KF_FAMILY_JAX, "rocm7-local", 0, "0.12.0", "0.12.0", {12, 14}, {ROCM_7}, NULL},

    {KF_FAMILY_TENSORFLOW, "tensorflow", 11080, "2.14", "2.14.1", {9, 10}, {"sm_35 " TF_OLD}, NULL},
    {KF_FAMILY_TENSORFLOW, "tensorflow", 12020, "2.15", "2.15.1", {9, 11}, {TF_OLD}, NULL},
    {KF_FAMILY_TENSORFLOW, "tensorflow", 12030, "2.16", "2.17.1", {9, 12}, {TF_12}, NULL},
    {KF_FAMILY_TENSORFLOW, "tensorflow", 12050, "2.18", "2.22.1", {10, 13}, {TF_12}, NULL},

    {KF_FAMILY_CUPY, "cupy-cuda11x", 11080, "11.5", "13.6.0", {9, 13}, {"3.5 3.7 " TO_90}, NULL},
    {KF_FAMILY_CUPY, "cupy-cuda12x", 12000, "11.5", "13.5.1", {9, 13}, {TO_90, "9.0"}, NULL},
    {KF_FAMILY_CUPY,
     "cupy-cuda12x",
     12090,
     "13.6",
     "14.3.0",
     {10, 14},
     {"5.0 6.0 " FROM_70, "9.0 10.0 12.0"},
     NULL},
    {KF_FAMILY_CUPY, "cupy-cuda13x", 13000, "13.6", "14.2.0", {10, 14}, {FROM_75, ARM_13}, NULL},
    {KF_FAMILY_CUPY, "cupy-rocm-7-0", 0, "14.0", "14.2.0", {10, 14}, {ROCM_FEW " gfx950"}, NULL},

    {KF_FAMILY_ONNX_RUNTIME,
     "onnxruntime-gpu",
     11080,
     "1.15",
     "1.18.1",
     {8, 12},
     {"5.2 6.0 7.0 7.5 8.0+PTX"},
     NULL},
    {KF_FAMILY_ONNX_RUNTIME,
     "onnxruntime-gpu",
     12020,
     "1.19",
     "1.20.2",
     {10, 13},
     {"5.2 6.0 7.0 7.5 8.0+PTX"},
     NULL},
    {KF_FAMILY_ONNX_RUNTIME,
     "onnxruntime-gpu",
     12020,
     "1.21",
     "1.23.2",
     {10, 13},
     {"6.0 7.0 7.5 8.0 9.0+PTX", NULL, "sm_52 sm_61 sm_75 sm_86 compute_90"},
     NULL},
    {KF_FAMILY_ONNX_RUNTIME,
     "onnxruntime-gpu",
     12080,
     "1.24",
     "1.26.0",
     {11, 14},
     {"6.0 7.0 7.5 8.0 9.0+PTX", NULL, "sm_52 sm_61 sm_75 sm_86 compute_90"},
     NULL},
    {KF_FAMILY_ONNX_RUNTIME,
     "onnxruntime-gpu",
     13000,
     "1.27",
     "1.27.0",
     {11, 14},
     {"7.5 8.0 9.0a 10.0a 12.0a"},
     NULL},
    {KF_FAMILY_ONNX_RUNTIME,
     "onnxruntime-gpu",
     13000,
     "1.28",
     "1.32.0",
     {11, 14},
     {"7.5 8.0 9.0a 12.0a", NULL, "7.5 8.0 12.0a"},
     NULL},
    {KF_FAMILY_ONNX_RUNTIME,
     "onnxruntime-rocm",
     0,
     "1.22.2.post3",
     "1.22.2.post3",
     {10, 13},
     {ROCM_FEW},
     NULL},
};

const kf_build *kf_known_builds(size_t *count) {
    *count = KF_COUNT(builds);
    return builds;
}
