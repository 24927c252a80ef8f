/* Evidence that a module which does not load, or needs the JIT, is meant for other GPUs. */
#ifndef KF_VERDICT_EXCUSES_H
#define KF_VERDICT_EXCUSES_H

#include "verdict/judgement.h"
#include "verdict/witness.h"

typedef struct kf_module_excuse {
    kf_excuse kind;
    const kf_gap *gap; /* for KF_EXCUSE_EXPECTED_GAP */
} kf_module_excuse;

/* Fills `excuses`, which has room for every module, and sets `should_choose` and `needs_text_ptx`. */
kf_status kf_find_excuses(kf_judgement *judgement, kf_module_excuse *excuses);

/* Whether all of the module's targets have an a or f suffix. */
bool kf_module_is_specialised(const kf_judgement *judgement, size_t module);

/* A binary that no single GPU could load whole must choose among its modules at run time. */

typedef enum kf_choosing {
    KF_DOES_NOT_CHOOSE,
    KF_SHOULD_CHOOSE, /* no GPU could load it whole, but nothing shows that it asks which GPU it has */
    KF_CHOOSES,
} kf_choosing;

/* Whether the binary is such a one, and serves this GPU: the GPU loads its general modules, and more than a
 * few stray ones. */
kf_status kf_chooses_at_run_time(const kf_judgement *judgement, kf_choosing *choosing);

/* Whether a module in which nothing fits looks like one that such a binary keeps for other GPUs. */
bool kf_may_be_for_other_gpus(const kf_judgement *judgement, size_t module);

/* PTX that a binary keeps as text, beside other code. */

/* Libraries keep small helpers as text, such as an empty kernel that tests the GPU. Such PTX fits nearly
 * every GPU, and must not make a binary pass whose other kernels do not load. In that case, and unless the
 * text has one of those kernels, this sets the fate of the text to IGNORED. */
kf_status kf_ignore_unrelated_text_ptx(kf_judgement *judgement);

bool kf_is_text_ptx(const kf_judgement *judgement, size_t module);

/* Whether the binary keeps PTX as text that fits the GPU, and that only the driver can compile. */
kf_status kf_needs_text_ptx(const kf_judgement *judgement, bool *needs);

#endif
