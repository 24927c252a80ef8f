/* Evidence that a module which does not load, or needs the JIT, is meant for other GPUs. */
#ifndef KF_VERDICT_EXCUSES_H
#define KF_VERDICT_EXCUSES_H

#include "verdict/witness.h"

typedef struct kf_module_excuse {
    kf_excuse kind;
    const kf_gap *gap; /* for KF_EXCUSE_EXPECTED_GAP */
} kf_module_excuse;

/* Fills `excuses`, which has room for every module, and sets `should_choose` and `needs_text_ptx`. */
kf_status kf_find_excuses(kf_judgement *judgement, kf_module_excuse *excuses);

/* Whether all of the module's targets have an a or f suffix. */
bool kf_module_is_specialised(const kf_judgement *judgement, size_t module);

#endif
