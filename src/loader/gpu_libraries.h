/* What the name of a shared library says: whose it is, and which of NVIDIA's wheels holds it. The rows are in
 * data/cuda_libraries.toml. */
#ifndef KF_LOADER_GPU_LIBRARIES_H
#define KF_LOADER_GPU_LIBRARIES_H

#include "support/pool.h"
#include "target/target.h"

typedef struct kf_cuda_library {
    const char *stem;        /* "cudart" for libcudart.so.12; also the start of libcudnn_ops's */
    const char *wheel;       /* the middle of its wheel's name: "cuda_runtime" */
    const char *conda;       /* its package on conda-forge */
    const char *versions[3]; /* what follows ".so." in CUDA 11, 12 and 13; NULL where CUDA does not decide */
                             /* Each of these may be NULL. */
    const char *product; /* its name, where it has releases of its own that a framework checks at its start */
    const char *compiler, *files; /* if it compiles at run time: its name, and patterns for its own file */
    const char *dated_symbols; /* a pattern for symbols that end in the release that brought them, as _12_4 */
    const char
        *retries;     /* patterns for its parts, for which it tries other names when one cannot be loaded */
    const char *mark; /* a function that each of its users calls */
    const char *wheel_before_13; /* where it was a part of another wheel */
    bool is_basic;               /* a program that opens it by name needs it for everyday work */
} kf_cuda_library;

/* What later releases of a library's wheel have dropped. */
typedef struct kf_library_limit {
    const char *stem;
    int cuda_major;
    int oldest_gpu;         /* the capability that they still serve; 0 when the library itself went */
    const char *dropped_in; /* the first such release */
} kf_library_limit;

/* The parts that a small front library opens by name: "ops" is libcudnn_ops.so.9 for libcudnn.so.9. */
typedef struct kf_front_library {
    const char *stem;
    int since;             /* a major version of the library */
    const char *mark;      /* a function of the real library, which tells it from a stand-in */
    const char *needed;    /* with spaces between them */
    const char *if_listed; /* those that a build may leave out; may be NULL */
} kf_front_library;

enum { KF_OLDEST_WHEEL_MAJOR = 11, KF_NEWEST_WHEEL_MAJOR = 13 };

/* It comes with the driver, so it belongs to the machine that will run the code, which need not be this one.
 */
bool kf_is_driver_library(const char *name);

/* NULL for a library that is not CUDA's. auditwheel's hash in the name does not matter. */
const kf_cuda_library *kf_cuda_library_named(const char *name);

/* The library whose `mark` this is; else NULL. */
const kf_cuda_library *kf_library_with_mark(const char *function);

/* NULL unless the name is that of a front library for Linux. */
const kf_front_library *kf_front_library_named(const char *name);

/* Whether it is a part without which its front library does nothing, as libcudnn_ops.so.9 is. */
bool kf_is_needed_part(const char *name);

/* NULL when the newest wheel has dropped nothing. */
const kf_library_limit *kf_limit_of_library(const char *stem, int cuda_major);

/* KF_VENDOR_UNKNOWN unless the library is part of CUDA, ROCm or a driver. */
kf_vendor kf_vendor_of_library(const char *name);

/* The one major version of CUDA that has a library of this name; 0 when there are several, or none. */
int kf_cuda_major_of_library(const char *name);

/* The major version of CUDA that a normalised name such as nvidia_cublas_cu12 states; else 0. */
int kf_cuda_major_of_package(const char *name);

/* Whether a distribution of this normalised name is the wheel of that library. */
bool kf_is_wheel_of(const char *package, const kf_cuda_library *library);

/* The library that it is the wheel of; NULL for any other distribution. */
const kf_cuda_library *kf_library_of_wheel(const char *package);

/* Whether it is a name such as nvidia_cufft_cu13, under which NVIDIA publishes only an empty placeholder. */
bool kf_has_dropped_suffix(const char *package);

/* "nvidia-cublas-cu12". */
const char *kf_wheel_name(kf_pool *pool, const kf_cuda_library *library, int cuda_major);

/* That name, kept to the releases that have the library and serve the capability, which is 0 when it is not
 * known: "nvidia-cudnn-cu12<9.11". */
const char *kf_wheel_requirement(kf_pool *pool, const kf_cuda_library *library, int cuda_major,
                                 int oldest_gpu);

/* The folder below site-packages in which that wheel puts its libraries. */
const char *kf_wheel_folder(kf_pool *pool, const kf_cuda_library *library, int cuda_major);
const char *kf_wheel_folder_of_dlls(kf_pool *pool, const kf_cuda_library *library, int cuda_major);

/* "cublas64_12.dll". NULL where the version of CUDA does not decide the name. */
const char *kf_cuda_dll_name(kf_pool *pool, const char *stem, int cuda_major);

/* What follows ".so." or "64_" in a library's name; empty when nothing does. */
const char *kf_library_version(const char *name);

#endif
