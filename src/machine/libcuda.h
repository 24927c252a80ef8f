/* The part of CUDA's driver API that probing needs. For more of it, pass `library` to kf_library_bind. */
#ifndef KF_MACHINE_LIBCUDA_H
#define KF_MACHINE_LIBCUDA_H

#include "machine/library.h"

enum {
    KF_CUDA_SUCCESS = 0,
    KF_CUDA_NOT_INITIALIZED = 3,
    KF_CUDA_STUB_LIBRARY = 34,
    KF_CUDA_NO_DEVICE = 100,
    KF_CUDA_INVALID_DEVICE = 101,
    KF_CUDA_NOT_FOUND = 500,
    KF_CUDA_SYSTEM_NOT_READY = 802,
    KF_CUDA_DRIVER_MISMATCH = 803,
    KF_CUDA_COMPAT_UNSUPPORTED = 804,
};

typedef struct kf_libcuda {
    kf_library library;
    struct {
        /* Never NULL. */
        int (*init)(unsigned flags);
        int (*driver_version)(int *cuda);
        int (*device_count)(int *count);
        int (*device)(int *device, int ordinal);
        int (*attribute)(int *value, int number, int device);
        /* NULL when the driver lacks them. */
        int (*error_string)(int error, const char **text);
        int (*name)(char *name, int size, int device);
        int (*total_memory)(size_t *bytes, int device);
        int (*gpu_uuid)(unsigned char uuid[16], int device);
        int (*instance_uuid)(unsigned char uuid[16], int device);
        int (*can_access_peer)(int *can, int device, int peer);
        int (*retain_context)(void **context, int device);
        int (*release_context)(int device);
        int (*push_context)(void *context);
        int (*pop_context)(void **context);
        int (*memory_info)(size_t *free_bytes, size_t *total_bytes);
    } call;
} kf_libcuda;

/* Loads libcuda and calls nothing in it. On failure, library.failure may say why. `root` as in library.h. */
bool kf_libcuda_open(kf_libcuda *cuda, kf_library_name name, const char *root);

#endif
