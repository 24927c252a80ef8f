/* NVIDIA's toolkits, drivers and architectures. */
#ifndef KF_TARGET_VERSIONS_H
#define KF_TARGET_VERSIONS_H

#include <kernfit/target.h>

/* For printf: "CUDA " KF_CUDA_FORMAT, KF_CUDA_PARTS(12040). */
#define KF_CUDA_FORMAT "%d.%d"
#define KF_CUDA_PARTS(cuda) (cuda) / 1000, (cuda) % 1000 / 10

enum {
    KF_CUDA_MINOR_COMPATIBLE = 11000, /* from here on, a driver runs every toolkit of its major version */
    KF_CUDA_READS_ZSTD = 12040,
    KF_CUDA_WRITES_ZSTD = 12080,
    KF_FIRST_TILE_GPU = 80,
    KF_CUDA_FIRST_TILE = 13010,
    KF_CUDA_SKIPS_CONCAT = 13000, /* measured, as the next is; the release between them is not */
    KF_CUDA_READS_CONCAT = 13020,
    KF_CUDA_UNIFIED_JETSON = 13000, /* from here on, Orin runs sm_80 and sm_86 */
};

/* Minor-version compatibility began partway through R450. */
#define KF_FIRST_COMPATIBLE_LINUX "450.80.02"
#define KF_FIRST_COMPATIBLE_WINDOWS "452.39"

typedef struct kf_release {
    int cuda;
    int ptx;                    /* the newest PTX that it writes and its driver compiles */
    int branch;                 /* the lowest driver number that reports this CUDA version */
    const char *linux_driver;   /* the driver that came with it; NULL when none is published */
    const char *windows_driver; /* likewise */
} kf_release;

typedef struct kf_architecture {
    const char *generation;
    int capability;
    int first_toolkit;
    int last_toolkit; /* 0: still supported */
    int last_driver;  /* as a CUDA version; 0: still supported, or tied to JetPack */
    bool jetson;      /* shares no machine code with other GPUs */
} kf_architecture;

/* Oldest first. */
const kf_architecture *kf_architectures(size_t *count);

/* The newest release that is not above `cuda`; the oldest one when all are. */
const kf_release *kf_release_of_cuda(int cuda);

/* The release of a driver by its first number, such as 535; NULL when that is before the table. */
const kf_release *kf_release_of_branch(int number);

/* The oldest release that knows this PTX version; NULL when it is newer than the table. */
const kf_release *kf_release_of_ptx(int ptx);

const kf_release *kf_newest_release(void);

/* NULL when the table lacks it. */
const kf_architecture *kf_architecture_of(int capability);

/* The first toolkit that writes `target`, suffix included; 0 when the table lacks it. */
int kf_first_toolkit(kf_target target);

/* The oldest driver, as a CUDA version, that runs machine code and a runtime from `toolkit`. */
int kf_oldest_driver_for_toolkit(int toolkit);

/* Whether `driver` runs machine code and a runtime from `toolkit`. */
bool kf_driver_runs_toolkit(const kf_driver *driver, int toolkit);

/* Whether the driver's number is past the table, so that its CUDA version is only a lower bound. */
bool kf_driver_is_past_table(const kf_driver *driver);

/* Whether it is known only by a number past the table, and so may support a newer CUDA than it is given. */
bool kf_driver_cuda_is_a_guess(const kf_driver *driver);

/* Reads "12.4", "12.4.1", "12" or "cu124". */
kf_status kf_toolkit_parse(const char *text, int *cuda, kf_error *error);

#endif
