/* bitsandbytes ships a library for each version of CUDA, and opens the one that is named after PyTorch's. */
#ifndef KF_PACKAGES_BITSANDBYTES_H
#define KF_PACKAGES_BITSANDBYTES_H

#include "packages/inventory.h"

/* Versions are 128 for CUDA 12.8. All zeros when the choice is not known. */
typedef struct kf_bitsandbytes_choice {
    int wanted;
    bool is_by_variable; /* BNB_CUDA_VERSION says what is wanted */
    int nearest;         /* of its builds for the same major version; 0 when there is none */
    int opened;          /* 0 when it finds no build */
} kf_bitsandbytes_choice;

kf_bitsandbytes_choice kf_choice_of_bitsandbytes(const kf_inventory *inventory, const kf_package *package);

/* The version of CUDA that a file of bitsandbytes is for; 0 for any other file. */
int kf_bitsandbytes_build(const char *path);

#endif
