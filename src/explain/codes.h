/* Finds an error of CUDA, HIP, cuBLAS or cuDNN in a text, by its name, its message or its number. */
#ifndef KF_EXPLAIN_CODES_H
#define KF_EXPLAIN_CODES_H

#include "doctor/diagnosis.h"
#include "explain/search.h"

typedef struct kf_found_code {
    int cuda_error;     /* -1 unless it is one of CUDA or HIP */
    const char *id;     /* "cuda209" or "cudnn4000", as data/messages.toml names it; NULL for none */
    const char *title;  /* "cudaErrorUnknown (999)" */
    kf_finding finding; /* what it means in general; without a message when the text has no error */
} kf_found_code;

/* An error makes the later calls fail too, so this is the first one of CUDA, or else that of a library. */
kf_found_code kf_find_code(kf_pool *pool, const kf_searched *text);

/* Adds a pattern for each thing that the function above looks for. */
void kf_add_code_patterns(kf_pool *pool, kf_words *patterns);

#endif
