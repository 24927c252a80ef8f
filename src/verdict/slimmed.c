#include "verdict/slimmed.h"

#include "target/versions.h"
#include "verdict/fit.h"

const kf_gap *kf_gap_of_slimming(const kf_judgement *judgement, size_t module) {
    static const kf_gap gap = {.struct_size = sizeof gap,
                               .widest_modules = true, /* so that it never excuses the whole file */
                               .reason = "the file was slimmed for this GPU, which did not need them"};
    const kf_slim_gpu *gpu = kf_slim_record_find(&judgement->contents->slimmed, judgement->gpu.target.arch);
    const bool nothing_fits = judgement->states[module].choice.reasons == KF_BIT(KF_REASON_NO_IMAGE);
    return gpu && !gpu->lost_code && nothing_fits && !judgement->options.strict &&
                   (gpu->ran || !kf_module_at(judgement, module)->image_count)
               ? &gap
               : NULL;
}

bool kf_lost_code_to_slimming(const kf_judgement *judgement) {
    const kf_target target = judgement->gpu.target;
    const kf_slim_gpu *gpu = kf_slim_record_find(&judgement->contents->slimmed, target.arch);
    if (!gpu && target.kind == KF_CODE_SASS && !kf_architecture_of(target.arch))
        gpu = kf_slim_record_find(&judgement->contents->slimmed, KF_FUTURE_CAPABILITY);
    /* A kernel that was asked for by name, and that loads, was not among them. */
    return gpu && gpu->lost_code && !(judgement->options.kernel && kf_verdict_runs(judgement->verdict));
}
