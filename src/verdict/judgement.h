/* One binary against one GPU and driver, while it is being judged. Nothing in this folder does I/O: what
 * only a payload tells is asked of the caller. */
#ifndef KF_VERDICT_JUDGEMENT_H
#define KF_VERDICT_JUDGEMENT_H

#include "formats/contents.h"
#include "verdict/choose.h"
#include "verdict/result.h"

typedef struct kf_oracle {
    /* The summary must stay valid until the verdict is reached. */
    kf_status (*summary)(void *context, size_t image, const kf_image_summary **summary, kf_error *error);
    void *context;
} kf_oracle;

typedef struct kf_module_state {
    kf_choice choice;
    kf_outcome outcome;
    kf_excuse excuse;
    const kf_gap *gap; /* that excuses it */
    bool relinked;     /* the driver builds it again from the link inputs */
    int reach;         /* how many types of GPU its machine code runs on; found only for a gap */
} kf_module_state;

typedef struct kf_judgement {
    const kf_contents *contents;
    const char *path; /* may be NULL */
    kf_oracle oracle;
    kf_gpu gpu;
    kf_driver driver; /* as given; or, with none given, the last one if the GPU has been dropped */
    bool driver_is_given;
    kf_check_options options;
    int runtime;              /* the CUDA runtime that it needs; 0 for none */
    bool has_link_inputs;     /* beside the modules that the runtime registers */
    bool every_module_counts; /* even without kernels */
    kf_module_state *states;
    kf_full_result *result;
    kf_error *error;
} kf_judgement;

/* The verdict, as a pure function. */
kf_status kf_judge(const kf_contents *contents, const char *path, kf_oracle oracle, const kf_gpu *gpu,
                   const kf_driver *driver, const kf_check_options *options, kf_result **result,
                   kf_error *error);

static inline size_t kf_module_count(const kf_judgement *judgement) {
    return judgement->contents->modules.count;
}

static inline const kf_module *kf_module_at(const kf_judgement *judgement, size_t module) {
    return &judgement->contents->modules.items[module];
}

static inline const kf_image *kf_images_of(const kf_judgement *judgement, size_t module) {
    return kf_module_images(judgement->contents, kf_module_at(judgement, module));
}

static inline bool kf_outcome_loads(kf_outcome outcome) {
    return outcome == KF_OUTCOME_NATIVE || outcome == KF_OUTCOME_JIT;
}

static inline bool kf_outcome_is_lacking(kf_outcome outcome) {
    return outcome == KF_OUTCOME_MISSING || outcome == KF_OUTCOME_UNKNOWN;
}

/* Whether something in the module fits the GPU, and the driver refuses it. */
static inline bool kf_is_refused(const kf_module_state *state) {
    const kf_reasons no_fit = KF_BIT(KF_REASON_NO_IMAGE) | KF_BIT(KF_REASON_CANNOT_RELINK);
    return state->outcome == KF_OUTCOME_MISSING && !(state->choice.reasons & no_fit);
}

/* The outcome that a module's choice gives, before any excuse. */
static inline kf_outcome kf_outcome_of(kf_choice choice) {
    switch (choice.verdict) {
    case KF_VERDICT_NATIVE: return KF_OUTCOME_NATIVE;
    case KF_VERDICT_JIT: return KF_OUTCOME_JIT;
    case KF_VERDICT_UNKNOWN: return KF_OUTCOME_UNKNOWN;
    default: return KF_OUTCOME_MISSING;
    }
}

#endif
