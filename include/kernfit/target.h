/* The words of a verdict: what code was compiled for, and the GPU and driver that it should run on. */
#ifndef KERNFIT_TARGET_H
#define KERNFIT_TARGET_H

#include <kernfit/status.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kf_code_kind {
    KF_CODE_UNKNOWN = 0, /* an entry that this version does not understand */
    KF_CODE_SASS = 1,    /* NVIDIA machine code: sm_90 */
    KF_CODE_PTX = 2,     /* compiled by the driver: compute_90 */
    KF_CODE_LTO = 3,     /* input of a link, which the driver never loads: lto_90 */
    KF_CODE_AMD = 4,     /* AMD machine code: gfx90a */
    KF_CODE_BITCODE = 5, /* LLVM bitcode for an NVIDIA GPU: bitcode_90 */
    KF_CODE_SPIRV = 6,   /* finalised by AMD's runtime: amdgcnspirv */
    KF_CODE_TILE = 7,    /* Tile IR, which drivers of CUDA 13.1 and later may compile: tile_90 */
} kf_code_kind;

typedef enum kf_suffix {
    KF_SUFFIX_NONE = 0,
    KF_SUFFIX_FAMILY = 1,  /* sm_100f */
    KF_SUFFIX_EXACT = 2,   /* sm_90a */
    KF_SUFFIX_GENERIC = 3, /* gfx10-3-generic */
} kf_suffix;

typedef enum kf_feature {
    KF_FEATURE_ANY = 0,
    KF_FEATURE_OFF = 1,
    KF_FEATURE_ON = 2,
} kf_feature;

typedef struct kf_target {
    uint8_t kind;    /* kf_code_kind */
    uint8_t suffix;  /* kf_suffix */
    uint8_t xnack;   /* kf_feature; AMD only */
    uint8_t sramecc; /* kf_feature; AMD only */
    /* NVIDIA: the compute capability. AMD: the processor's digits read as hexadecimal (0x90a). A generic
     * target: 0x100 * major + 0x10 * minor, with 0xf as the minor when its name has none. */
    int32_t arch;
} kf_target;

#define KF_TARGET_NAME_SIZE 48

/* Reads sm_90a, compute_90, lto_90 or gfx90a:xnack+, in any letter case. */
KF_API kf_status kf_target_parse(const char *text, kf_target *target, kf_error *error);

/* Writes the usual name of `target` into `name`, and returns `name`. */
KF_API const char *kf_target_name(kf_target target, char name[KF_TARGET_NAME_SIZE]);

typedef struct kf_gpu {
    kf_target target; /* its own machine code: KF_CODE_SASS with no suffix, or KF_CODE_AMD */
    char name[120];   /* the model; empty when only the capability is known */
} kf_gpu;

/* Reads a capability (8.6, 86, sm_86), an AMD target ID, or a model's name as nvidia-smi, lspci, rocminfo,
 * Kubernetes or a person spells it. The error lists the nearest names, or the candidates of an ambiguous one.
 */
KF_API kf_status kf_gpu_parse(const char *text, kf_gpu *gpu, kf_error *error);

/* "8.6", or an AMD target ID. Returns `text`. */
KF_API const char *kf_gpu_capability(const kf_gpu *gpu, char text[KF_TARGET_NAME_SIZE]);

/* "Ampere", "RDNA 3"; NULL for a GPU that the tables lack. */
KF_API const char *kf_gpu_generation(const kf_gpu *gpu);

/* All zeros is a driver that is new enough, with no variable set. */
typedef struct kf_driver {
    int32_t cuda;            /* the newest CUDA version that it supports */
    char version[28];        /* "580.178.04", "535" or "JetPack 6.2"; may be empty */
    bool force_jit;          /* as CUDA_FORCE_PTX_JIT=1 */
    bool disable_jit;        /* as CUDA_DISABLE_PTX_JIT=1 */
    bool lacks_jit_compiler; /* libnvidia-ptxjitcompiler is not installed */
    uint8_t reserved[29];    /* zero */
} kf_driver;

/* Reads a driver (535.104.05, r535, 535-server), its CUDA version (12.2, 12020), or a Jetson's release
 * (JetPack 6.2, R36.4). */
KF_API kf_status kf_driver_parse(const char *text, kf_driver *driver, kf_error *error);

#ifdef __cplusplus
}
#endif

#endif
