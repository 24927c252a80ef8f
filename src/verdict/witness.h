/* Finds out whether some modules have kernels, while decompressing as little as possible. */
#ifndef KF_VERDICT_WITNESS_H
#define KF_VERDICT_WITNESS_H

#include "verdict/judgement.h"

typedef bool kf_module_test(const kf_judgement *judgement, size_t module, const void *context);

enum { KF_SIZE_CLASSES = 4 };

/* What reading the module costs, from 0 up. */
size_t kf_size_class(const kf_judgement *judgement, size_t module);

/* The first module with kernels in a search that goes from small modules to large ones. */
typedef struct kf_witness {
    bool found;
    size_t module;
} kf_witness;

/* Looks among the modules that pass `test` and whose fate is not IGNORED. */
kf_status kf_find_witness(const kf_judgement *judgement, kf_module_test *test, const void *context,
                          kf_witness *witness);

/* Whether the search read this module, which passes its test, and found no kernels. */
bool kf_witness_shows_empty(const kf_judgement *judgement, kf_witness witness, size_t module);

#endif
