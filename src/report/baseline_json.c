#include "report/check.h"

#include "report/survey.h"

static json_t *gpu_json(const kf_setup *setup) {
    char capability[KF_TARGET_NAME_SIZE];
    return json_string(kf_gpu_capability(&setup->gpu, capability));
}

json_t *kf_supports_json(const kf_survey *survey, const kf_file *file) {
    json_t *list = json_array();
    for (size_t s = 0; s < survey->setups.count; s++) {
        const kf_ruling *ruling = &file->rulings[s];
        const bool may_run = ruling->verdict != KF_VERDICT_FAILS && ruling->verdict != KF_VERDICT_NONE;
        kf_json_append(list, json_pack("{so ss so so}", "gpu", gpu_json(&survey->setups.items[s]), "verdict",
                                       kf_verdict_name(ruling->verdict), "oldest_driver",
                                       kf_json_cuda(may_run ? ruling->result->oldest_driver : 0),
                                       "expected_gap", kf_json_text(ruling->expected_gap)));
    }
    return list;
}

static json_t *loss_json(const kf_survey *survey, const kf_loss *loss) {
    static const char *const kinds[] = {"gpu", "driver", "jit", "unknown"};
    const kf_setup *setup = &survey->setups.items[loss->setup];
    const kf_ruling *ruling = loss->file ? &loss->file->rulings[loss->setup] : NULL;
    return json_pack("{ss so so so so ss ss so}", "kind", kinds[loss->kind], "gpu", gpu_json(setup), "driver",
                     kf_json_cuda(setup->driver.cuda), "path",
                     kf_json_text(loss->file ? loss->file->path : NULL), "baseline_path",
                     kf_json_text(loss->earlier_path), "was", kf_verdict_name(loss->was), "now",
                     kf_verdict_name(ruling ? ruling->verdict : KF_VERDICT_NONE), "reason",
                     kf_json_text(ruling ? kf_reason_name(ruling->result->reason) : NULL));
}

json_t *kf_comparison_json(const kf_comparison *comparison, const kf_survey *survey) {
    json_t *losses = json_array();
    for (size_t i = 0; i < comparison->losses.count; i++)
        kf_json_append(losses, loss_json(survey, &comparison->losses.items[i]));
    return json_pack("{so so so}", "path", kf_json_text(comparison->baseline->path), "losses", losses, "gone",
                     kf_json_words(&comparison->gone));
}
