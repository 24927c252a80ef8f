#include "doctor/failures.h"

#include "advice/jetson.h"
#include "advice/reasons.h"
#include "advice/result.h"
#include "fix/spelling.h"
#include "target/gpu_facts.h"
#include "target/target.h"
#include "target/versions.h"
#include "verdict/version_bounds.h"

#include <string.h>

bool kf_driver_misses_gpu(kf_pool *pool, const kf_setup *setup, kf_finding *finding) {
    const kf_target gpu = setup->gpu.target;
    const kf_span drivers = {kf_gpu_first_driver(&setup->gpu), kf_drivers_for_gpu(gpu.arch).newest};
    const int driver = setup->driver.cuda;
    if (kf_target_vendor(gpu) != KF_VENDOR_NVIDIA || !driver)
        return false;
    if (driver < drivers.oldest)
        *finding = (kf_finding){KF_FINDING_DRIVER_TOO_OLD, true, "The driver is older than the GPU.",
                                .cure.steps = kf_step_to_driver(pool, gpu, drivers.oldest)};
    else if (drivers.newest && driver > drivers.newest)
        *finding = (kf_finding){KF_FINDING_MACHINE, true, "The driver no longer supports this GPU.",
                                .cure.steps = kf_step_new(pool, (kf_step){KF_STEP_OLDER_DRIVER, .gpu = gpu})};
    else
        return false;
    return true;
}

static const kf_reasons of_jit_variables = KF_BIT(KF_REASON_JIT_DISABLED) | KF_BIT(KF_REASON_JIT_FORCED);

kf_finding_kind kf_kind_of_failure(const kf_result *result) {
    if (result->reasons & KF_BIT(KF_REASON_WRONG_PROCESSOR))
        return KF_FINDING_WRONG_PROCESSOR;
    if (result->reasons & (of_jit_variables | KF_BIT(KF_REASON_JIT_COMPILER_MISSING)))
        return KF_FINDING_MACHINE;
    const bool driver_would_do = (result->reasons & kf_reasons_of_class(KF_CLASS_OLD_DRIVER)) &&
                                 !(result->reasons & kf_reasons_of_class(KF_CLASS_NO_CODE));
    return driver_would_do ? KF_FINDING_DRIVER_TOO_OLD : KF_FINDING_NO_CODE;
}

/* The advice of one kind that is in a set, as one paragraph. A report puts its own label before a fix. */
static const char *paragraph_of(kf_pool *pool, const kf_result *result, kf_advice_kind kind, uint64_t set) {
    kf_text text = {0};
    const kf_advice *advice;
    for (size_t i = 0; i < 64 && (advice = kf_result_advice(result, i)); i++) {
        const bool has_label = kf_full_result_of(result)->labelled >> i & 1;
        if (advice->kind == kind && (set >> i & 1))
            kf_text_add(&text, "%s%s", text.size ? " " : "",
                        has_label ? kf_with_capital(pool, advice->text + strlen(KF_FIX_LABEL))
                                  : advice->text);
    }
    return kf_pool_take(pool, &text);
}

const char *kf_cause_of_failure(kf_pool *pool, const kf_result *result) {
    return paragraph_of(pool, result, KF_ADVICE_CAUSE, UINT64_MAX);
}

static kf_cure general_cure(kf_pool *pool, const kf_result *result, uint64_t left_out) {
    kf_cure cure = {.fix = paragraph_of(pool, result, KF_ADVICE_FIX,
                                        ~(kf_full_result_of(result)->repair_offer | left_out))};
    if (result->reasons & of_jit_variables)
        cure.steps = kf_step_for_all(
            pool, KF_STEP_UNSET,
            &KF_WORDS("CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT", "CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT"));
    return cure;
}

kf_cure kf_general_cure(kf_pool *pool, const kf_result *result) {
    return general_cure(pool, result, 0);
}

static bool would_driver_do(const kf_result *result, kf_target gpu) {
    const int last = kf_drivers_for_gpu(gpu.arch).newest;
    return kf_kind_of_failure(result) == KF_FINDING_DRIVER_TOO_OLD &&
           !kf_is_past_last_jetpack(gpu, result->oldest_driver) && !(last && result->oldest_driver > last);
}

kf_cure kf_widen_cure(kf_pool *pool, const kf_result *result, const kf_setup *setup, kf_cure cure,
                      bool is_built_here) {
    const kf_full_result *full = kf_full_result_of(result);
    /* Where a feature of AMD's GPU can be switched, the build need not change. */
    const bool is_general = (!cure.fix && !cure.steps) || full->feature_switch;
    if (is_general)
        cure = general_cure(pool, result, is_built_here ? 0 : full->build_flags);
    if (would_driver_do(result, setup->gpu.target) && (!cure.steps || kf_has_command(cure.steps)))
        cure.steps = kf_step_new(pool, (kf_step){KF_STEP_NEWER_DRIVER, .gpu = setup->gpu.target,
                                                 .cuda = result->oldest_driver, .is_enough = true,
                                                 .is_said = is_general, .next = cure.steps});
    if (full->workarounds && !is_general)
        cure.fix =
            kf_compose(pool, "%s %s", cure.fix, paragraph_of(pool, result, KF_ADVICE_FIX, full->workarounds));
    return cure;
}

void kf_repair_offer_add(kf_pool *pool, kf_repair_offer *offer, const char *path, const kf_result *result) {
    if (!result)
        return;
    if (!kf_full_result_of(result)->repair_offer)
        offer->leaves_a_failure |= result->verdict >= KF_VERDICT_PARTIAL;
    else if (kf_map_add(pool, &offer->seen, path))
        KF_APPEND(pool, offer->paths, path);
}

kf_cure kf_cure_by_repair(kf_pool *pool, const kf_tree *tree, const kf_repair_offer *offer,
                          const kf_setup *setup) {
    if (!offer->paths.count || offer->leaves_a_failure)
        return (kf_cure){0};
    kf_words words = {0};
    KF_APPEND(pool, words, "kernfit");
    KF_APPEND(pool, words, "repair");
    for (size_t i = 0; i < offer->paths.count; i++)
        KF_APPEND(pool, words, kf_tree_shown(pool, tree, offer->paths.items[i]));
    KF_APPEND(pool, words, "--gpu");
    KF_APPEND(pool, words, kf_gpu_capability(&setup->gpu, kf_pool_allocate(pool, KF_TARGET_NAME_SIZE)));
    if (setup->driver.cuda) {
        KF_APPEND(pool, words, "--driver");
        KF_APPEND(pool, words, kf_compose(pool, KF_CUDA_FORMAT, KF_CUDA_PARTS(setup->driver.cuda)));
    }
    KF_APPEND(pool, words, "--in-place");
    return (kf_cure){"Or keep this build, and repair it for this machine:",
                     .steps = kf_step_for_all(pool, KF_STEP_RUN, &words)};
}
