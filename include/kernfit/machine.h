/* This machine's driver and GPUs, found without linking CUDA. AMD's GPUs are listed only on request.
 *
 *     kf_machine *machine;
 *     if (kf_machine_probe(NULL, &machine, NULL) == KF_OK) {
 *         puts(machine->state == KF_MACHINE_OK ? kf_machine_device(machine, 0)->gpu.name : machine->cause);
 *         kf_machine_free(machine);
 *     }
 */
#ifndef KERNFIT_MACHINE_H
#define KERNFIT_MACHINE_H

#include <kernfit/target.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What was observed. The likely reason is in kf_machine.cause. */
typedef enum kf_machine_state {
    KF_MACHINE_OK = 0,                 /* a GPU is usable */
    KF_MACHINE_NO_DRIVER = 1,          /* libcuda cannot be loaded */
    KF_MACHINE_STUB_DRIVER = 2,        /* libcuda is the toolkit's stub */
    KF_MACHINE_NO_DEVICE = 3,          /* the driver finds no GPU */
    KF_MACHINE_HIDDEN = 4,             /* CUDA's variables leave no GPU */
    KF_MACHINE_DRIVER_MISMATCH = 5,    /* libraries and kernel module are out of step */
    KF_MACHINE_COMPAT_UNSUPPORTED = 6, /* a forward-compatibility libcuda refuses this hardware */
    KF_MACHINE_NO_PERMISSION = 7,      /* the device nodes cannot be opened */
    KF_MACHINE_PROHIBITED = 8,         /* the compute mode of every visible GPU forbids contexts */
    KF_MACHINE_DRIVER_ERROR = 9,       /* any other refusal; see cuda_error */
    KF_MACHINE_UNDECIDED = 10,         /* only cuInit can tell; see doubts */
    KF_MACHINE_DRIVER_CRASHED = 11,    /* this and the next are seen only from another process */
    KF_MACHINE_DRIVER_HUNG = 12,
} kf_machine_state;

/* Why NVML cannot give CUDA's view. The first two leave the state KF_MACHINE_OK; the others make it
 * KF_MACHINE_UNDECIDED. With any of them, the GPUs are in PCI order and their ordinals are KF_ABSENT. */
typedef enum kf_doubt {
    KF_DOUBT_ORDER = 1,     /* unlike GPUs, fastest first: exactly these are visible, in an unknown order */
    KF_DOUBT_SELECTION = 2, /* unlike GPUs, chosen by index: only some of these are visible */
    KF_DOUBT_MIG = 4,       /* CUDA sees MIG instances, not these GPUs */
    KF_DOUBT_NO_NVML = 8,   /* NVML is missing or failed, or this is a Jetson */
    KF_DOUBT_COMPAT = 16,   /* libcuda is not the kernel module's own, and may refuse to start */
    KF_DOUBT_SETUP = 32,    /* CUDA needs something that NVML does not, and it may be amiss */
    KF_DOUBT_ANY = 0xffff,
} kf_doubt;

/* A number that this probe, driver or GPU does not give. */
#define KF_ABSENT (-1)

typedef enum kf_compute_mode {
    KF_COMPUTE_DEFAULT = 0,
    KF_COMPUTE_EXCLUSIVE_THREAD = 1,
    KF_COMPUTE_PROHIBITED = 2,
    KF_COMPUTE_EXCLUSIVE_PROCESS = 3,
} kf_compute_mode;

/* One GPU as CUDA sees it. Any number may be KF_ABSENT, and any string empty. Yes and no are 1 and 0. */
typedef struct kf_device {
    kf_gpu gpu;
    char uuid[48];        /* "GPU-..." or "MIG-..." */
    char pci_address[24]; /* "0000:3b:00.0" */

    /* From both probes. */
    int64_t ordinal;                /* for cudaSetDevice and cuDeviceGet, or for hipSetDevice */
    int64_t nvml_index;             /* as nvidia-smi numbers it */
    int64_t total_memory_bytes;     /* what CUDA can use */
    int64_t installed_memory_bytes; /* with the driver's reserve, as nvidia-smi counts */
    int64_t free_memory_bytes;
    int64_t compute_mode; /* kf_compute_mode */
    int64_t mig_enabled;

    /* From the full probe. */
    int64_t multiprocessors, cores_per_multiprocessor, cores;
    int64_t clock_khz, memory_clock_khz;
    int64_t memory_bus_bits, peak_bandwidth_bytes_per_second;
    int64_t l2_cache_bytes, constant_memory_bytes;
    int64_t shared_memory_per_block_bytes, shared_memory_per_block_optin_bytes;
    int64_t shared_memory_per_multiprocessor_bytes;
    int64_t registers_per_block, registers_per_multiprocessor;
    int64_t warp_size, max_threads_per_block; /* threads */
    int64_t max_threads_per_multiprocessor, max_blocks_per_multiprocessor;
    int64_t max_block[3], max_grid[3];                            /* x, y, z; in threads and in blocks */
    int64_t max_texture_1d, max_texture_2d[2], max_texture_3d[3]; /* texels */
    int64_t max_texture_1d_layered[2], max_texture_2d_layered[3]; /* texels, then layers */
    int64_t max_pitch_bytes, texture_alignment_bytes, surface_alignment_bytes;
    int64_t copy_engines;
    int64_t ecc_enabled, integrated, kernel_time_limit, tcc_driver;
    int64_t concurrent_kernels, can_map_host_memory, unified_addressing, managed_memory;
    int64_t compute_preemption, cooperative_launch, cooperative_multi_device_launch;
} kf_device;

typedef struct kf_machine {
    kf_machine_state state;
    uint32_t doubts;    /* kf_doubt bits; none once the driver was asked */
    int32_t cuda_error; /* what the driver returned or would return; 0 when it starts, or is not known */
    bool asked_driver;  /* cuInit was called, so a child forked from now on cannot use CUDA */
    size_t device_count;
    kf_driver driver;  /* with this process's CUDA_*_JIT variables */
    char library[512]; /* the libcuda that was loaded */
    char cause[1024];  /* whole sentences; empty when nothing is wrong. May quote paths and variables. */
    char fix[768];     /* likewise */
} kf_machine;

/* The default is the quick probe, which uses NVML and never calls cuInit. */
typedef struct kf_probe_options {
    size_t struct_size;
    uint32_t ask_driver_on;  /* kf_doubt bits that the quick probe settles by calling cuInit */
    bool full;               /* call cuInit, and read every spec and attribute */
    bool create_context;     /* with `full`: measure free memory in a short-lived context on each GPU */
    bool avoid_nvml;         /* do not load NVML */
    const char *system_root; /* for tests: a folder that stands for / when /sys, /proc and /dev are read */
    /* Also list AMD's GPUs, after NVIDIA's, on Linux. Their target's kind is KF_CODE_AMD, and their ordinals
     * are HIP's. On a machine with no NVIDIA GPU, the state, the cause and the fix are then about AMD's. */
    bool include_amd;
} kf_probe_options;

/* A machine with no driver or GPU is a result, not an error. The driver's libraries stay loaded. */
KF_API kf_status kf_machine_probe(const kf_probe_options *options, kf_machine **machine, kf_error *error);

KF_API void kf_machine_free(kf_machine *machine);

/* The visible GPUs in CUDA's order, so that `index` is the ordinal unless there are doubts; then any of
 * AMD's. NULL past the last. Valid until the machine is freed. */
KF_API const kf_device *kf_machine_device(const kf_machine *machine, size_t index);

/* "ok", "no-driver", "stub-driver" and so on. */
KF_API const char *kf_machine_state_name(kf_machine_state state);

/* A CUdevice_attribute by its number. False when it is absent, as all are after a quick probe. */
KF_API bool kf_device_attribute(const kf_device *device, int number, int *value);

/* Whether `device` can reach the memory of the GPU with this ordinal: 1, 0 or KF_ABSENT. */
KF_API int kf_device_peer_access(const kf_device *device, int peer_ordinal);

/* Prints the specs of one GPU on standard output, as `kernfit devices` does. It makes the full probe, and so
 * calls cuInit. No other function of the library prints. */
KF_API kf_status kf_print_device(int ordinal, kf_error *error);

/* The same text for a GPU of any probe, written as snprintf would. The length is 0 when memory runs out. */
KF_API size_t kf_device_describe(const kf_device *device, char *text, size_t size);

#ifdef __cplusplus
}
#endif

#endif
