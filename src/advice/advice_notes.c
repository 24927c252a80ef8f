/* What a verdict rests on: warnings, assumptions, and the modules that were set aside. */
#include "advice/advice.h"

#include "advice/jetson.h"
#include "target/amd.h"
#include "target/target.h"
#include "target/versions.h"
#include "verdict/fit.h"
#include "verdict/gaps.h"
#include "verdict/version_bounds.h"

static void warn_of_older_driver(kf_adviser *adviser) {
    const kf_judgement *judgement = adviser->judgement;
    const int toolkit = KF_MAX(judgement->contents->info.toolkit, judgement->runtime);
    const int last = judgement->gpu_drivers.newest;
    kf_text *text = &adviser->text;
    if (!judgement->driver.cuda || toolkit <= judgement->driver.cuda ||
        !(adviser->summary->native + adviser->summary->jit))
        return;
    kf_text_add(text,
                "Warning: some code was built with CUDA " KF_CUDA_FORMAT
                ", which is newer than %s (CUDA " KF_CUDA_FORMAT "). "
                "That normally works, but calls that need a newer driver fail, and so may kernels. ",
                KF_CUDA_PARTS(toolkit),
                judgement->driver_is_given ? "the driver" : "the last driver for this GPU",
                KF_CUDA_PARTS(judgement->driver.cuda));
    if (kf_is_jetson(judgement->gpu.target.arch)) {
        kf_text_add_jetpack_precaution(text, judgement->gpu.target, toolkit);
    } else if (last && toolkit > last) {
        kf_text_add(text, "To be safe, use driver ");
        kf_text_add_driver_branch(text, last);
        kf_text_add(text, ", the last for this GPU, and a toolkit no newer than " KF_CUDA_FORMAT ".",
                    KF_CUDA_PARTS(last));
    } else {
        kf_text_add(text, "To be safe, use driver ");
        kf_text_add_driver_branch(text, toolkit);
        kf_text_add(text, "%s", last ? "." : " or newer.");
    }
    kf_adviser_end(adviser, KF_ADVICE_WARNING);
}

static void note_assumed_toolkit(kf_adviser *adviser) {
    const kf_judgement *judgement = adviser->judgement;
    const kf_contents *contents = judgement->contents;
    if (contents->info.format != KF_FORMAT_TARGETS || judgement->runtime ||
        judgement->gpu.target.kind != KF_CODE_SASS)
        return;
    kf_text_add(&adviser->text, "No toolkit was given, so this assumes one that the driver supports.");
    int implied = 0;
    for (size_t i = 0; i < contents->images.count; i++)
        implied = KF_MAX(implied, kf_first_toolkit(contents->images.items[i].target));
    const bool doubtful = judgement->driver.cuda && implied > judgement->driver.cuda &&
                          adviser->summary->verdict < KF_VERDICT_UNKNOWN;
    if (doubtful)
        kf_text_add(&adviser->text,
                    " Yet these targets take at least CUDA " KF_CUDA_FORMAT
                    ", which is newer than the driver: "
                    "name the toolkit to be sure.",
                    KF_CUDA_PARTS(implied));
    kf_adviser_end(adviser, doubtful ? KF_ADVICE_WARNING : KF_ADVICE_NOTE);
}

static void note_tables(kf_adviser *adviser) {
    const kf_judgement *judgement = adviser->judgement;
    const kf_target gpu = judgement->gpu.target;
    char name[KF_TARGET_NAME_SIZE];
    if (gpu.kind == KF_CODE_AMD ? kf_amd_generic_of(gpu.arch) < 0 : !kf_architecture_of(gpu.arch))
        kf_text_add(&adviser->text, "%s is not in kernfit's tables, so it is judged by the general rules.",
                    kf_gpu_capability(&judgement->gpu, name));
    kf_adviser_end(adviser, KF_ADVICE_WARNING);
    if (kf_driver_is_past_table(&judgement->driver))
        kf_text_add(&adviser->text,
                    "The driver is newer than kernfit's tables, so it is judged by the general rules.");
    kf_adviser_end(adviser, KF_ADVICE_WARNING);
}

static void note_assumptions(kf_adviser *adviser) {
    const kf_judgement *judgement = adviser->judgement;
    bool orin = false;
    bool xnack = false;
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        const kf_load *load = &adviser->result->loads[i];
        if (!kf_outcome_loads(load->outcome) || load->image < 0)
            continue;
        orin = orin || judgement->states[i].choice.assumed == KF_REASON_DRIVER_NOT_GIVEN;
        xnack =
            xnack || (kf_images_of(judgement, i)[load->image].target.xnack && !judgement->gpu.target.xnack);
    }
    if (orin)
        kf_text_add(&adviser->text,
                    "Under a CUDA 13 driver, Jetson Orin would load the sm_80 or sm_86 code instead.");
    if (xnack)
        kf_text_add(&adviser->text, "This takes xnack to be off, as it is unless HSA_XNACK=1 is set.");
    kf_adviser_end(adviser, KF_ADVICE_NOTE);
}

static bool uses_own_gap(const kf_judgement *judgement) {
    for (size_t i = 0; i < kf_module_count(judgement); i++)
        for (size_t own = 0; judgement->states[i].gap && own < judgement->options.gap_count; own++)
            if (judgement->states[i].gap == judgement->options.gaps[own])
                return true;
    return false;
}

static void note_set_aside(kf_adviser *adviser) {
    static const char *const excuses[] = {
        [KF_EXCUSE_UNREGISTERED] = "that the binary loads itself, if it needs them",
        [KF_EXCUSE_SPECIALISED] = "with only a or f targets",
        [KF_EXCUSE_EXPECTED_GAP] = "as expected: ",
        [KF_EXCUSE_CHOSEN_AT_RUN_TIME] =
            "among which it must choose at run time, since no GPU could load all",
    };
    const kf_judgement *judgement = adviser->judgement;
    kf_text *text = &adviser->text;
    if (adviser->summary->other_gpus == 0)
        return;
    kf_text_add(text, "Set aside ");
    kf_text_add_count(text, adviser->summary->other_gpus, "module");
    const char *separator = " for other GPUs: ";
    for (kf_excuse excuse = KF_EXCUSE_NONE + 1; excuse < KF_COUNT(excuses); excuse++) {
        const kf_module_state *last = NULL;
        size_t count = 0;
        for (size_t i = 0; i < kf_module_count(judgement); i++)
            if (judgement->states[i].excuse == excuse) {
                last = &judgement->states[i];
                count++;
            }
        if (!last)
            continue;
        kf_text_add(text, "%s%zu %s", separator, count, excuses[excuse]);
        kf_text_add_printable(text, last->gap ? kf_gap_reason(last->gap) : "");
        separator = "; ";
    }
    kf_text_add(text, ".");
    /* Whoever lists a gap wants to see that it was used. */
    if (uses_own_gap(judgement))
        kf_adviser_end(adviser, KF_ADVICE_NOTE);
    else
        kf_adviser_end_into(adviser, KF_ADVICE_NOTE, &adviser->result->details);
}

void kf_advise_notes(kf_adviser *adviser) {
    if (adviser->summary->verdict == KF_VERDICT_NONE)
        return;
    warn_of_older_driver(adviser);
    note_tables(adviser);
    note_assumed_toolkit(adviser);
    note_assumptions(adviser);
    note_set_aside(adviser);
}
