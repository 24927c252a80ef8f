/* Runs ptxas and nvlink, and keeps what they write in a folder, under a hash of all that went in. */
#ifndef KF_REWRITE_REPAIR_COMPILE_CACHE_H
#define KF_REWRITE_REPAIR_COMPILE_CACHE_H

#include "rewrite/repair/toolchain.h"
#include "rewrite/scratch.h"

enum { KF_CACHE_KEY_SIZE = 65 };

typedef struct kf_compilation {
    char key[KF_CACHE_KEY_SIZE];
    kf_words command; /* the program and its options */
    const char *input_suffix;
    const kf_range *inputs;
    size_t input_count;
} kf_compilation;

/* KERNFIT_CACHE, or a folder under XDG_CACHE_HOME or ~/.cache. NULL when none of them is set. */
const char *kf_cache_folder(kf_pool *pool);

kf_status kf_compilation_find_key(kf_compilation *job, const kf_toolchain *toolchain, kf_error *error);

/* The result's file. NULL when memory runs out. */
char *kf_cached_path(const char *folder, const char *key);

/* Whether a result is there, and is a whole cubin. */
bool kf_is_cached(const char *folder, const char *key);

/* A program that fails gives a refusal with its messages. */
kf_status kf_compilation_run(const kf_compilation *job, const char *folder, kf_error *error);

#endif
