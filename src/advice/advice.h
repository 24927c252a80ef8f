/* The verdict in words: the cause, the error, the fix, then warnings and notes. */
#ifndef KF_ADVICE_ADVICE_H
#define KF_ADVICE_ADVICE_H

#include "advice/reasons.h"
#include "advice/result.h"
#include "verdict/target_set.h"

/* Adds the advice to a result that is otherwise complete. */
kf_status kf_advise(const kf_judgement *judgement, kf_full_result *result);

/* "Trial: the driver loaded 3 of 4 modules and refused 1." */
void kf_text_add_trial(kf_text *text, kf_trial_counts counts);

/* What the writers of the several kinds of advice share. */
typedef struct kf_adviser {
    const kf_judgement *judgement;
    kf_full_result *result;
    const kf_result *summary;
    kf_target_set unfit; /* the targets of the lacking modules in which nothing fits */
    size_t unfit_modules;
    kf_text text; /* the advice being written */
    kf_status status;
} kf_adviser;

/* Ends the advice being written, if there is any. */
void kf_adviser_end(kf_adviser *adviser, kf_advice_kind kind);

/* Likewise, and puts it into one of the result's sets of advice. */
void kf_adviser_end_into(kf_adviser *adviser, kf_advice_kind kind, uint64_t *set);

/* Starts the advice with KF_FIX_LABEL. A small letter follows. */
void kf_adviser_label_fix(kf_adviser *adviser);

static inline bool kf_adviser_has(const kf_adviser *adviser, kf_reason reason) {
    return adviser->summary->reasons & KF_BIT(reason);
}

/* Says all that there is to say of a file whose code for this GPU was slimmed away. False for any other. */
bool kf_advise_slimmed(kf_adviser *adviser);

void kf_advise_error(kf_adviser *adviser);
/* Adds the first few of these kernels, whose names are sorted. */
void kf_adviser_add_kernels(kf_adviser *adviser, char *const *mangled, size_t count);

void kf_advise_causes(kf_adviser *adviser);
void kf_advise_fixes(kf_adviser *adviser);
bool kf_advise_amd_features(kf_adviser *adviser); /* false when switching one would not help */
void kf_advise_amd_override(kf_adviser *adviser);
void kf_advise_repair(kf_adviser *adviser);
void kf_advise_notes(kf_adviser *adviser);
void kf_advise_missing_kernels(kf_adviser *adviser);
void kf_advise_stub_cause(kf_adviser *adviser);
void kf_advise_stub_fix(kf_adviser *adviser);
void kf_advise_stub_warning(kf_adviser *adviser);
void kf_advise_trial_causes(kf_adviser *adviser);
void kf_advise_trial_note(kf_adviser *adviser);

#endif
