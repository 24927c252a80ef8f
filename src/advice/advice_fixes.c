/* What to change: first for someone who only installs, then for someone who builds. */
#include "advice/advice.h"

#include "advice/driver_fix.h"
#include "advice/flags.h"
#include "advice/jetson.h"
#include "target/forward_compatibility.h"
#include "target/target.h"
#include "target/versions.h"
#include "verdict/fit.h"

/* Starts the first fix with "Fix:", an alternative with "Or", and one that is needed as well with "And". */
static void start_fix(kf_adviser *adviser, bool is_alternative) {
    const kf_full_result *result = adviser->result;
    const bool follows =
        result->advice.count && result->advice.items[result->advice.count - 1].kind == KF_ADVICE_FIX;
    if (is_alternative || follows)
        kf_text_add(&adviser->text, "%s", is_alternative ? "Or " : "And ");
    else
        kf_adviser_label_fix(adviser);
}

/* The target to build: the GPU's own, with the suffix that the near misses have. */
static kf_target target_to_build(const kf_adviser *adviser, int driver_cuda) {
    kf_target target = kf_own_target(adviser->judgement->gpu.target, driver_cuda);
    for (size_t i = 0; i < adviser->unfit.count; i++) {
        const kf_target near = adviser->unfit.items[i].target;
        if (near.suffix == KF_SUFFIX_EXACT && near.arch / 10 == target.arch / 10)
            target.suffix = KF_SUFFIX_EXACT;
    }
    return target;
}

/* The toolkits that can write `target`, and whose output the driver runs. */
static kf_span usable_toolkits(kf_target target, int driver_cuda) {
    kf_span span = kf_toolkits_for_target(target, &(kf_driver){.cuda = driver_cuda});
    span.newest = kf_tighter_bound(span.newest, kf_drivers_for_gpu(target.arch).newest);
    return span;
}

static void add_toolkits(kf_text *text, kf_span span) {
    const bool whole_major = span.newest &&
                             kf_release_of_cuda(span.newest / 1000 * 1000 + 990)->cuda == span.newest &&
                             span.oldest <= span.newest / 1000 * 1000;
    if (whole_major)
        kf_text_add(text, "CUDA %d", span.newest / 1000);
    else if (!span.newest)
        kf_text_add(text, "CUDA " KF_CUDA_FORMAT " or newer", KF_CUDA_PARTS(span.oldest));
    else if (span.oldest >= span.newest)
        kf_text_add(text, "CUDA " KF_CUDA_FORMAT, KF_CUDA_PARTS(span.oldest));
    else if (span.oldest / 1000 < span.newest / 1000)
        kf_text_add(text, "CUDA " KF_CUDA_FORMAT " or older", KF_CUDA_PARTS(span.newest));
    else
        kf_text_add(text, "CUDA " KF_CUDA_FORMAT " to " KF_CUDA_FORMAT, KF_CUDA_PARTS(span.oldest),
                    KF_CUDA_PARTS(span.newest));
}

static void add_other_build(kf_adviser *adviser, bool is_alternative, int driver_cuda) {
    const kf_judgement *judgement = adviser->judgement;
    const kf_target target = target_to_build(adviser, driver_cuda);
    const kf_span toolkits = usable_toolkits(target, driver_cuda);
    const int last_toolkit = kf_toolkits_for_gpu(target.arch).newest;
    const int built_with = KF_MAX(judgement->contents->info.toolkit, judgement->runtime);
    const bool same_toolkit_will_do =
        built_with >= toolkits.oldest && (!toolkits.newest || built_with <= toolkits.newest);
    /* A Jetson's driver comes with its JetPack, and may be far older than the last toolkit for its GPU. */
    const bool by_jetpack = kf_is_jetson(target.arch) && !driver_cuda;
    const bool names_toolkit = !by_jetpack && toolkits.oldest && (!same_toolkit_will_do || last_toolkit);
    const bool zstd = kf_adviser_has(adviser, KF_REASON_COMPRESSION_TOO_NEW);
    kf_text *text = &adviser->text;
    char name[KF_TARGET_NAME_SIZE];
    start_fix(adviser, is_alternative);
    kf_text_add(text, "install a build that has machine code for %s", kf_target_name(target, name));
    if (names_toolkit) {
        kf_text_add(text, ", made with ");
        add_toolkits(text, toolkits);
    }
    if (by_jetpack)
        kf_text_add(text, ", made with the CUDA of this Jetson's JetPack");
    if (zstd)
        kf_text_add(text, ", without zstd compression");
    if (kf_adviser_has(adviser, KF_REASON_CONCAT_TOO_NEW))
        kf_text_add(text, ", without --concat");
    if (!by_jetpack && last_toolkit && (toolkits.newest == last_toolkit || built_with > last_toolkit))
        kf_text_add(text, ", since CUDA %d cannot target this GPU", last_toolkit / 1000 + 1);
    kf_text_add(text, ".");
    kf_adviser_end_into(adviser, KF_ADVICE_FIX, &adviser->result->other_build);

    kf_text_add(text, "To rebuild");
    if (names_toolkit) {
        kf_text_add(text, " with ");
        add_toolkits(text, toolkits);
    }
    if (kf_adviser_has(adviser, KF_REASON_CONCAT_TOO_NEW))
        kf_text_add(text, ", leave out --concat");
    if (zstd)
        kf_text_add(text, ", leave out --compress-mode (or set it to speed), and use ");
    else
        kf_text_add(text, adviser->summary->reasons & ~kf_reasons_of_class(KF_CLASS_NO_CODE) &
                                  ~KF_BIT(KF_REASON_PTX_TOO_NEW)
                              ? ", use "
                              : ", add ");
    if (kf_module_at(judgement, 0)->openmp)
        kf_text_add(text, "--offload-arch=%s", name);
    else
        kf_text_add_flags_for_all_tools(text, target);
    kf_adviser_end_into(adviser, KF_ADVICE_FIX, &adviser->result->build_flags);
}

static bool add_setting_fix(kf_adviser *adviser) {
    bool any = false;
    const kf_reason_facts *facts;
    for (size_t i = 0; (facts = kf_reason_by_priority(i)); i++)
        if (facts->fix && kf_adviser_has(adviser, facts->reason)) {
            kf_adviser_label_fix(adviser);
            kf_text_add(&adviser->text, "%s", facts->fix);
            kf_adviser_end(adviser, KF_ADVICE_FIX);
            any = true;
        }
    return any;
}

/* Orin runs desktop Ampere code from CUDA 13 on. */
static bool unified_driver_helps(const kf_adviser *adviser) {
    const kf_judgement *judgement = adviser->judgement;
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        const kf_driver unified = {.cuda = kf_newest_release()->cuda};
        if (judgement->states[i].outcome == KF_OUTCOME_MISSING &&
            kf_choose(kf_module_at(judgement, i), kf_images_of(judgement, i), judgement->gpu.target, &unified)
                .reasons)
            return false;
    }
    return true;
}

static void add_forward_compatibility(kf_adviser *adviser, int needed) {
    const kf_judgement *judgement = adviser->judgement;
    const kf_format format = judgement->contents->info.format;
    if (!judgement->driver_is_given || format == KF_FORMAT_PE || format == KF_FORMAT_COFF ||
        !kf_gpu_takes_cuda_compat(&judgement->gpu))
        return;
    const int known = kf_known_cuda_compat(&judgement->driver, needed);
    kf_text_add(&adviser->text,
                "Or keep the driver: install cuda-compat-%d-%d, and put its folder first in LD_LIBRARY_PATH",
                KF_CUDA_PARTS(known ? known : needed));
    if (!known)
        kf_text_add(&adviser->text, ", if NVIDIA lists R%d among its drivers",
                    kf_driver_branch(&judgement->driver));
    kf_text_add(&adviser->text, ".");
    kf_adviser_end(adviser, KF_ADVICE_FIX);
}

static void add_nvidia_fixes(kf_adviser *adviser) {
    const kf_judgement *judgement = adviser->judgement;
    const kf_reasons reasons = adviser->summary->reasons;
    const kf_reasons lacks_code = kf_reasons_of_class(KF_CLASS_NO_CODE);
    const kf_reasons newer_driver_helps = kf_reasons_of_class(KF_CLASS_OLD_DRIVER);
    const kf_span drivers = judgement->gpu_drivers;
    int needed = kf_oldest_driver(judgement);
    bool driver_is_enough = !(reasons & lacks_code) && (!drivers.newest || needed <= drivers.newest);
    if (kf_adviser_has(adviser, KF_REASON_NO_IMAGE) && kf_is_jetson(judgement->gpu.target.arch) &&
        unified_driver_helps(adviser)) {
        driver_is_enough = true;
        needed = KF_MAX(needed, KF_CUDA_UNIFIED_JETSON);
    }
    driver_is_enough &= !kf_is_past_last_jetpack(judgement->gpu.target, needed);
    int driver_cuda = judgement->driver.cuda;
    const bool unsupported =
        reasons & (KF_BIT(KF_REASON_DRIVER_PREDATES_GPU) | KF_BIT(KF_REASON_DRIVER_DROPPED_GPU));
    bool solved = add_setting_fix(adviser) && !(reasons & (lacks_code | newer_driver_helps));
    if (kf_adviser_has(adviser, KF_REASON_DRIVER_DROPPED_GPU)) {
        kf_adviser_label_fix(adviser);
        kf_text_add_older_driver(&adviser->text, judgement->gpu.target);
        driver_cuda = drivers.newest;
        solved = driver_is_enough;
    } else if (driver_is_enough && (reasons & (newer_driver_helps | lacks_code))) {
        start_fix(adviser, false);
        kf_text_add_newer_driver(&adviser->text, judgement->gpu.target, needed);
        solved = true;
    } else if (unsupported) {
        start_fix(adviser, false);
        kf_text_add_newer_driver(&adviser->text, judgement->gpu.target, driver_cuda = drivers.oldest);
    }
    kf_adviser_end(adviser, KF_ADVICE_FIX);
    kf_advise_repair(adviser);
    if (driver_is_enough && !unsupported && (reasons & newer_driver_helps))
        add_forward_compatibility(adviser, needed);
    if (!solved || (!unsupported && reasons != KF_BIT(KF_REASON_JIT_FORCED) &&
                    reasons != KF_BIT(KF_REASON_OPENMP_TOO_OLD)))
        add_other_build(adviser, solved, driver_cuda);
}

static void add_amd_fixes(kf_adviser *adviser) {
    const kf_target processor = kf_own_target(adviser->judgement->gpu.target, 0);
    char name[KF_TARGET_NAME_SIZE];
    kf_target_name(processor, name);
    const bool is_feature = kf_advise_amd_features(adviser);
    start_fix(adviser, is_feature);
    kf_text_add(&adviser->text, "install a ROCm build that includes %s%s.", name,
                is_feature ? " with no feature named" : "");
    kf_adviser_end_into(adviser, KF_ADVICE_FIX, &adviser->result->other_build);
    if (!is_feature)
        kf_advise_amd_override(adviser);
    kf_text_add(&adviser->text, "To rebuild, add ");
    kf_text_add_flags_for_all_tools(&adviser->text, processor);
    kf_adviser_end_into(adviser, KF_ADVICE_FIX, &adviser->result->build_flags);
}

static void add_faster_start(kf_adviser *adviser) {
    const kf_judgement *judgement = adviser->judgement;
    const kf_target target = target_to_build(adviser, judgement->driver.cuda);
    const kf_span toolkits = usable_toolkits(target, judgement->driver.cuda);
    const int built_with = judgement->contents->info.toolkit;
    kf_text_add(&adviser->text, "To start faster, rebuild with ");
    if (toolkits.oldest && (built_with < toolkits.oldest || toolkits.newest)) {
        add_toolkits(&adviser->text, toolkits);
        kf_text_add(&adviser->text, " and ");
    }
    kf_text_add_flags_for_all_tools(&adviser->text, target);
    kf_adviser_end_into(adviser, KF_ADVICE_FIX, &adviser->result->build_flags);
    kf_advise_repair(adviser);
}

void kf_advise_fixes(kf_adviser *adviser) {
    const kf_judgement *judgement = adviser->judgement;
    const kf_verdict verdict = adviser->summary->verdict;
    const bool is_amd = judgement->gpu.target.kind == KF_CODE_AMD;
    if (adviser->summary->reason == KF_REASON_STUB)
        kf_advise_stub_fix(adviser);
    else if (verdict >= KF_VERDICT_PARTIAL && adviser->summary->reason != KF_REASON_TRIAL_FAILED)
        (is_amd ? add_amd_fixes : add_nvidia_fixes)(adviser);
    else if (verdict == KF_VERDICT_JIT && !is_amd && !judgement->driver.force_jit)
        add_faster_start(adviser);
}
