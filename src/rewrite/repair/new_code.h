/* Makes the machine code that a remedy calls for, and adds it to a plan. */
#ifndef KF_REWRITE_REPAIR_NEW_CODE_H
#define KF_REWRITE_REPAIR_NEW_CODE_H

#include "rewrite/repair/compilation.h"
#include "rewrite/rewriter.h"
#include "verdict/remedy.h"

/* What lasts for a whole run of `repair`. */
typedef struct kf_repairer {
    kf_toolchains toolchains;
    kf_cache cache;
    kf_compile_queue queue;
} kf_repairer;

/* One binary for one GPU. A rewriter that does not write only counts the PTX, and queues what is not cached.
 */
typedef struct kf_repair_job {
    kf_rewriting *file;
    kf_plan *plan;
    const kf_judgement *judgement;
    const kf_toolchain *toolchain;
} kf_repair_job;

kf_status kf_add_compiled_code(const kf_repair_job *job, size_t module, kf_remedy remedy, kf_error *error);
kf_status kf_add_linked_code(const kf_repair_job *job, size_t module, kf_remedy remedy, kf_error *error);

/* Reads each image that was added, which shows that it is whole, and warns of its kernels that are stubs. */
kf_status kf_warn_of_new_stubs(const kf_plan *plan, const kf_plan *written, kf_text *warning,
                               kf_error *error);

#endif
