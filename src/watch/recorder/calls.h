/* The driver's functions that are watched. All take only integers and pointers, and at most twelve.
 *
 * X(name, role, subject): `subject` is the argument, from 0, that holds the image, the module or the kernel.
 * A name with a suffix is only exported. cuGetProcAddress is asked for the one without. */
#ifndef KF_WATCH_RECORDER_CALLS_H
#define KF_WATCH_RECORDER_CALLS_H

#include <stdint.h>

enum { KF_MOST_ARGUMENTS = 12 };

typedef enum kf_role {
    KF_LOOKS_UP,
    KF_TELLS_VERSION,
    KF_STARTS,
    KF_MAKES_CONTEXT,
    KF_LOADS_IMAGE, /* this and the next three give a handle in their first argument */
    KF_LOADS_FILE,
    KF_NAMES_KERNEL,
    KF_DERIVES,
    KF_LINKS_IMAGE,
    KF_USES, /* it may have to load what it is asked about */
    KF_LAUNCHES,
    KF_LAUNCHES_GRAPH,
    KF_WAITS,
    KF_TRANSFERS,
    KF_REPORTS, /* it is only where a fault may show first */
} kf_role;

/* clang-format off */
#define KF_WITH_STREAMS(X, name, role, subject) X(name, role, subject) X(name##_ptsz, role, subject)
#define KF_WITH_V2(X, name, role) X(name, role, 0) X(name##_v2, role, 0)

#define KF_WATCHED_CALLS(X) \
    KF_WITH_V2(X, cuGetProcAddress, KF_LOOKS_UP) \
    X(cuDriverGetVersion, KF_TELLS_VERSION, 0) \
    X(cuInit, KF_STARTS, 0) \
    X(cuDevicePrimaryCtxRetain, KF_MAKES_CONTEXT, 0) \
    KF_WITH_V2(X, cuCtxCreate, KF_MAKES_CONTEXT) \
    X(cuCtxCreate_v3, KF_MAKES_CONTEXT, 0) \
    X(cuCtxCreate_v4, KF_MAKES_CONTEXT, 0) \
    X(cuModuleLoadData, KF_LOADS_IMAGE, 1) \
    X(cuModuleLoadDataEx, KF_LOADS_IMAGE, 1) \
    X(cuModuleLoadFatBinary, KF_LOADS_IMAGE, 1) \
    X(cuLibraryLoadData, KF_LOADS_IMAGE, 1) \
    X(cuModuleLoad, KF_LOADS_FILE, 1) \
    X(cuLibraryLoadFromFile, KF_LOADS_FILE, 1) \
    X(cuModuleGetFunction, KF_NAMES_KERNEL, 1) \
    X(cuLibraryGetKernel, KF_NAMES_KERNEL, 1) \
    X(cuKernelGetFunction, KF_DERIVES, 1) \
    X(cuLibraryGetModule, KF_DERIVES, 1) \
    X(cuLinkAddData, KF_LINKS_IMAGE, 2) \
    X(cuLinkAddData_v2, KF_LINKS_IMAGE, 2) \
    X(cuLibraryGetGlobal, KF_USES, 2) \
    X(cuFuncLoad, KF_USES, 0) \
    X(cuFuncGetAttribute, KF_USES, 2) \
    X(cuFuncSetAttribute, KF_USES, 0) \
    X(cuKernelGetAttribute, KF_USES, 2) \
    X(cuKernelSetAttribute, KF_USES, 2) \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, KF_USES, 1) \
    KF_WITH_STREAMS(X, cuLaunchKernel, KF_LAUNCHES, 0) \
    KF_WITH_STREAMS(X, cuLaunchKernelEx, KF_LAUNCHES, 1) \
    KF_WITH_STREAMS(X, cuLaunchCooperativeKernel, KF_LAUNCHES, 0) \
    KF_WITH_STREAMS(X, cuGraphLaunch, KF_LAUNCHES_GRAPH, 0) \
    KF_WITH_V2(X, cuCtxSynchronize, KF_WAITS) \
    KF_WITH_STREAMS(X, cuStreamSynchronize, KF_WAITS, 0) \
    KF_WITH_STREAMS(X, cuStreamQuery, KF_REPORTS, 0) \
    X(cuEventSynchronize, KF_REPORTS, 0) \
    X(cuEventQuery, KF_REPORTS, 0) \
    KF_WITH_V2(X, cuMemFree, KF_REPORTS) \
    X(cuModuleUnload, KF_REPORTS, 0) \
    KF_WITH_V2(X, cuMemAlloc, KF_TRANSFERS) \
    X(cuMemAllocManaged, KF_TRANSFERS, 0) \
    X(cuMemCreate, KF_TRANSFERS, 0) \
    KF_WITH_STREAMS(X, cuMemAllocAsync, KF_TRANSFERS, 0) \
    X(cuMemcpy, KF_TRANSFERS, 0) \
    KF_WITH_STREAMS(X, cuMemcpyAsync, KF_TRANSFERS, 0) \
    KF_WITH_V2(X, cuMemcpyHtoD, KF_TRANSFERS) \
    KF_WITH_V2(X, cuMemcpyDtoH, KF_TRANSFERS) \
    KF_WITH_V2(X, cuMemcpyHtoDAsync, KF_TRANSFERS) \
    KF_WITH_V2(X, cuMemcpyDtoHAsync, KF_TRANSFERS)
/* clang-format on */

/* One call, after the driver has answered. */
typedef struct kf_call {
    kf_role role;
    void *const *arguments;
    void *subject;
    const void *caller;
    int result;
    uint64_t nanoseconds; /* 0 where the time does not matter */
} kf_call;

#endif
