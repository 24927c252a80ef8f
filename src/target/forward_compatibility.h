/* The libcuda of a cuda-compat package, which lets an older kernel driver run a newer CUDA. */
#ifndef KF_TARGET_FORWARD_COMPATIBILITY_H
#define KF_TARGET_FORWARD_COMPATIBILITY_H

#include <kernfit/target.h>

enum { KF_MOST_COMPAT_BRANCHES = 16 };

typedef struct kf_cuda_compat {
    int cuda;                              /* the version that it provides; 0 for any other file */
    int branches[KF_MOST_COMPAT_BRANCHES]; /* of the drivers that it works with, such as 535 */
    size_t branch_count;
} kf_cuda_compat;

/* True for data-centre models. A bare capability counts as one if no GeForce card has it. */
bool kf_gpu_takes_cuda_compat(const kf_gpu *gpu);

/* The driver's first number, such as 535. */
int kf_driver_branch(const kf_driver *driver);

/* Whether it works with the driver, and provides at least the CUDA version `needed`. */
bool kf_cuda_compat_serves(const kf_cuda_compat *compat, const kf_driver *driver, int needed);

/* The CUDA version of a published package that is known to do so; 0 when none is. */
int kf_known_cuda_compat(const kf_driver *driver, int needed);

#endif
