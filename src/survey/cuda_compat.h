/* The libcuda of a cuda-compat package, which lets an older kernel driver run a newer CUDA. */
#ifndef KF_SURVEY_CUDA_COMPAT_H
#define KF_SURVEY_CUDA_COMPAT_H

#include <stddef.h>

enum { KF_MOST_COMPAT_BRANCHES = 16 };

typedef struct kf_cuda_compat {
    int cuda;                              /* the version that it provides; 0 for any other file */
    int branches[KF_MOST_COMPAT_BRANCHES]; /* of the drivers that it works with, such as 535 */
    size_t branch_count;
} kf_cuda_compat;

#endif
