#include "advice/advice.h"

#include <stdlib.h>

void kf_adviser_end(kf_adviser *adviser, kf_advice_kind kind) {
    if (adviser->status == KF_OK)
        adviser->status =
            kf_result_add_advice(adviser->judgement->result, kind, &adviser->text, adviser->judgement->error);
    kf_text_free(&adviser->text);
}

static bool gather_unfit(kf_adviser *adviser) {
    const kf_judgement *judgement = adviser->judgement;
    const bool other_vendor = kf_adviser_has(adviser, KF_REASON_OTHER_VENDOR);
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        const kf_module_state *state = &judgement->states[i];
        const bool unfit = kf_outcome_is_lacking(state->outcome) && state->choice.image < 0;
        adviser->unfit_modules += unfit;
        if ((unfit || other_vendor) && !kf_target_set_add_images(&adviser->unfit, kf_images_of(judgement, i),
                                                                 kf_module_at(judgement, i)->image_count))
            return false;
    }
    return true;
}

static const char *cuda_error_text(int cuda_error) {
    switch (cuda_error) {
    case 35: return "CUDA driver version is insufficient for CUDA runtime version";
    case 100: return "no CUDA-capable device is detected";
    case 200:
    case 300: return "device kernel image is invalid";
    case 218: return "a PTX JIT compilation failed";
    case 221: return "PTX JIT compiler library not found";
    case 222: return "the provided PTX was compiled with an unsupported toolchain";
    case 223: return "PTX JIT compilation was disabled";
    case 500: return "named symbol not found";
    default: return "no kernel image is available for execution on the device";
    }
}

static bool openmp_is_missing(const kf_judgement *judgement) {
    for (size_t i = 0; i < kf_module_count(judgement); i++)
        if (kf_module_at(judgement, i)->openmp && judgement->result->loads[i].outcome == KF_OUTCOME_MISSING)
            return true;
    return false;
}

static void advise_error(kf_adviser *adviser) {
    const kf_result *summary = adviser->summary;
    kf_text *text = &adviser->text;
    if (summary->cuda_error)
        kf_text_add(text, "You would see: %s (%d)", cuda_error_text(summary->cuda_error),
                    summary->cuda_error);
    else if (openmp_is_missing(adviser->judgement))
        kf_text_add(
            text, "You would see no error: an OpenMP program with no fitting image silently runs on the CPU. "
                  "OMP_TARGET_OFFLOAD=MANDATORY turns that into an error.");
    else if (summary->missing && adviser->judgement->gpu.target.kind == KF_CODE_AMD)
        kf_text_add(text, "You would see: hipErrorInvalidDeviceFunction, or hipErrorNoBinaryForGpu");
    kf_adviser_end(adviser, KF_ADVICE_ERROR);
}

kf_status kf_advise(const kf_judgement *judgement) {
    kf_adviser adviser = {.judgement = judgement, .summary = &judgement->result->summary};
    if (gather_unfit(&adviser)) {
        kf_advise_causes(&adviser);
        advise_error(&adviser);
        kf_advise_fixes(&adviser);
        kf_advise_notes(&adviser);
    } else {
        adviser.status = KF_FAIL_MEMORY(judgement->error);
    }
    free(adviser.unfit.items);
    return adviser.status;
}
