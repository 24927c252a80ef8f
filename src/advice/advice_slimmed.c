#include "advice/advice.h"

#include "verdict/slimmed.h"

static void add_kept_gpus(kf_text *text, const kf_slim_record *record) {
    size_t count = 0;
    for (size_t i = 0; i < record->count; i++)
        count += !record->gpus[i].lost_code;
    for (size_t i = 0, listed = 0; i < record->count; i++) {
        char name[KF_TARGET_NAME_SIZE];
        const kf_gpu gpu = {.target = kf_slim_gpu_target(record->gpus[i])};
        if (!record->gpus[i].lost_code)
            kf_text_add(text, "%s%s", kf_list_separator(listed++, count), kf_gpu_capability(&gpu, name));
    }
    kf_text_add(text, "%s", count ? "" : "other GPUs");
}

bool kf_advise_slimmed(kf_adviser *adviser) {
    const kf_judgement *judgement = adviser->judgement;
    const kf_slim_record *record = &judgement->contents->slimmed;
    const kf_slim_gpu *own = kf_slim_record_find(record, judgement->gpu.target.arch);
    const bool lost_code = kf_lost_code_to_slimming(judgement);
    if (!record->count || adviser->summary->expected_gap || adviser->summary->verdict <= KF_VERDICT_NATIVE ||
        (own && !lost_code))
        return false;
    /* The driver may be a cause as well, and reinstalling does not cure that. */
    const bool says_all = lost_code && !judgement->obstacles;
    kf_text_add(&adviser->text, "This file was slimmed for ");
    add_kept_gpus(&adviser->text, record);
    kf_text_add(&adviser->text, "%s", lost_code ? ", which removed code that this GPU needs." : ".");
    if (!says_all)
        kf_text_add(&adviser->text, " To get its other code back, reinstall it.");
    kf_adviser_end(adviser, KF_ADVICE_CAUSE);
    if (!says_all)
        return false;
    adviser->result->lost_code_to_slimming = true;
    kf_advise_error(adviser);
    kf_adviser_label_fix(adviser);
    kf_text_add(&adviser->text, "reinstall it, or the package that it came with.");
    kf_adviser_end(adviser, KF_ADVICE_FIX);
    return true;
}
