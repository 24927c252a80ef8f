/* What an error means, from its number, name or message, or from a whole pasted report. */
#ifndef KF_EXPLAIN_EXPLAIN_H
#define KF_EXPLAIN_EXPLAIN_H

#include "doctor/diagnosis.h"

typedef struct kf_explanation {
    int cuda_error;   /* the first one of CUDA or HIP; -1 for none */
    kf_setups setups; /* what the text or the caller says of the machine */
    kf_driver driver;
    const char *build; /* "torch 2.1.0+cu121"; NULL when the text names none */
    bool has_verdict;
    kf_verdict verdict;
    kf_finding_list findings;
    kf_words notes;
} kf_explanation;

/* `gpus` may be empty and `driver` NULL; otherwise they replace what the text says. False when nothing in the
 * text is recognised. */
bool kf_explain(kf_pool *pool, const char *text, const kf_setups *gpus, const kf_driver *driver,
                kf_explanation *explanation);

/* The finding for one line, which has no message when the line says nothing. The second sets `*cuda_error`,
 * unless that has a number already. */
kf_finding kf_explain_message(kf_pool *pool, const char *line);
kf_finding kf_explain_code(kf_pool *pool, const char *line, bool is_alone, int *cuda_error);

#endif
