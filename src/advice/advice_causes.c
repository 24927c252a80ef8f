/* Why it does not load, or needs the JIT. */
#include "advice/advice.h"

#include "advice/jetson.h"
#include "target/versions.h"
#include "verdict/fit.h"
#include "verdict/version_bounds.h"

#include <stdlib.h>
#include <string.h>

static void add_driver(kf_adviser *adviser) {
    const kf_judgement *judgement = adviser->judgement;
    kf_text_add(&adviser->text, "%s supports CUDA " KF_CUDA_FORMAT,
                judgement->driver_is_given ? "this driver" : "the last driver for this GPU",
                KF_CUDA_PARTS(judgement->driver.cuda));
}

static void add_driver_causes(kf_adviser *adviser) {
    const kf_judgement *judgement = adviser->judgement;
    const kf_span drivers = judgement->gpu_drivers;
    kf_text *text = &adviser->text;
    if (kf_adviser_has(adviser, KF_REASON_DRIVER_TOO_OLD)) {
        const int runtime = judgement->runtime;
        if (runtime % 1000 == 0 && runtime >= KF_CUDA_MINOR_COMPATIBLE)
            kf_text_add(text, "It needs the CUDA %d runtime, and ", runtime / 1000);
        else
            kf_text_add(text, "It needs the CUDA " KF_CUDA_FORMAT " runtime, and ", KF_CUDA_PARTS(runtime));
        add_driver(adviser);
        kf_text_add(text, " at most.");
    } else if (kf_adviser_has(adviser, KF_REASON_CODE_TOO_NEW)) {
        kf_text_add(text, "Its machine code is from a newer CUDA than the driver can load: ");
        add_driver(adviser);
        kf_text_add(text, " at most.");
    }
    kf_adviser_end(adviser, KF_ADVICE_CAUSE);
    if (kf_adviser_has(adviser, KF_REASON_DRIVER_PREDATES_GPU)) {
        kf_text_add(text, "This driver is older than the GPU, which needs at least ");
        kf_text_add_driver_for(text, judgement->gpu.target, drivers.oldest);
        kf_text_add(text, ".");
    } else if (kf_adviser_has(adviser, KF_REASON_DRIVER_DROPPED_GPU)) {
        kf_text_add(text, "This driver no longer supports the GPU. The last one that does is ");
        kf_text_add_driver_branch(text, drivers.newest);
        kf_text_add(text, ".");
    }
    kf_adviser_end(adviser, KF_ADVICE_CAUSE);
}

static void add_ptx_too_new(kf_adviser *adviser) {
    const kf_judgement *judgement = adviser->judgement;
    int newest = 0;
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        const kf_choice choice = judgement->states[i].choice;
        if (choice.image >= 0 && (choice.reasons & KF_BIT(KF_REASON_PTX_TOO_NEW)))
            newest = KF_MAX(newest, kf_images_of(judgement, i)[choice.image].ptx_version);
    }
    newest = newest ? newest : judgement->contents->images.items[0].ptx_version;
    const kf_release *release = kf_release_of_ptx(newest);
    const int readable = kf_release_of_cuda(judgement->driver.cuda)->ptx;
    kf_text_add(&adviser->text,
                "The driver must compile PTX for this GPU, and the PTX is too new: it is version %d.%d",
                newest / 10, newest % 10);
    if (release)
        kf_text_add(&adviser->text, " (CUDA " KF_CUDA_FORMAT ")", KF_CUDA_PARTS(release->cuda));
    kf_text_add(&adviser->text, ", and ");
    add_driver(adviser);
    kf_text_add(&adviser->text, " (PTX %d.%d).", readable / 10, readable % 10);
    kf_adviser_end(adviser, KF_ADVICE_CAUSE);
}

/* The target that comes closest to fitting, among those not newer than the GPU. */
static const kf_target *nearest_target(const kf_adviser *adviser) {
    const kf_target *nearest = NULL;
    for (size_t i = 0; i < adviser->unfit.count; i++) {
        const kf_target *target = &adviser->unfit.items[i].target;
        const bool loadable = target->kind == KF_CODE_SASS || target->kind == KF_CODE_PTX;
        if (loadable && target->arch <= adviser->judgement->gpu.target.arch &&
            (!nearest || target->arch > nearest->arch))
            nearest = target;
    }
    return nearest;
}

static void add_why_unfit(kf_adviser *adviser) {
    kf_text *text = &adviser->text;
    const kf_target_set *unfit = &adviser->unfit;
    const int gpu = adviser->judgement->gpu.target.arch;
    const kf_target *nearest = nearest_target(adviser);
    char name[KF_TARGET_NAME_SIZE];
    if (unfit->count == 0)
        return;
    if (adviser->judgement->gpu.target.kind == KF_CODE_AMD)
        kf_text_add(
            text,
            " AMD code runs only on the processor, and with the xnack and sramecc settings, that it names.");
    else if (unfit->items[0].target.kind == KF_CODE_LTO)
        kf_text_add(text, " LTO IR is an input for the linker; the driver never loads it.");
    else if (unfit->items[unfit->count - 1].target.kind == KF_CODE_TILE)
        kf_text_add(text, " Tile IR needs a GPU from 8.0 on, and a driver from R590 (CUDA 13.1) on.");
    else if (!nearest)
        kf_text_add(text, " This GPU is older than %s.", unfit->count == 1 ? "that" : "all of them");
    else if (kf_module_at(adviser->judgement, 0)->openmp ||
             (nearest->kind == KF_CODE_PTX && nearest->suffix == KF_SUFFIX_NONE))
        kf_text_add(text, " LLVM's OpenMP runtime needs machine code that fits, and does not load PTX.");
    else if (nearest->suffix == KF_SUFFIX_EXACT)
        kf_text_add(text, " %s runs only on %d.%d, and there is no plain PTX to compile.",
                    kf_target_name(*nearest, name), nearest->arch / 10, nearest->arch % 10);
    else if (nearest->suffix == KF_SUFFIX_FAMILY)
        kf_text_add(text, " %s runs only within its own family, and there is no plain PTX to compile.",
                    kf_target_name(*nearest, name));
    else if (nearest->arch / 10 == gpu / 10)
        kf_text_add(
            text,
            " Jetson and other GPUs do not share machine code, and there is no PTX to compile for this GPU.");
    else
        kf_text_add(text, " Machine code does not carry over to a newer generation, and there is no PTX to "
                          "compile for this GPU.");
}

static void add_holdings(kf_adviser *adviser) {
    const kf_result *summary = adviser->summary;
    const size_t counted =
        summary->native + summary->jit + summary->missing + summary->unknown + summary->other_gpus;
    if (adviser->unfit_modules < counted)
        kf_text_add(&adviser->text, "%zu of its %zu modules %s only ", adviser->unfit_modules, counted,
                    adviser->unfit_modules == 1 ? "holds" : "hold");
    else
        kf_text_add(&adviser->text, "It holds ");
    kf_text_add_targets(&adviser->text, &adviser->unfit);
    kf_text_add(&adviser->text, ".");
}

static void add_unfit(kf_adviser *adviser) {
    kf_text *text = &adviser->text;
    if (kf_adviser_has(adviser, KF_REASON_OTHER_VENDOR)) {
        add_holdings(adviser);
        kf_text_add(text, " None of it is for %s GPU.",
                    adviser->judgement->gpu.target.kind == KF_CODE_AMD ? "an AMD" : "an NVIDIA");
    } else if (kf_adviser_has(adviser, KF_REASON_NO_IMAGE)) {
        add_holdings(adviser);
        if (!(adviser->summary->reasons &
              (kf_reasons_of_class(KF_CLASS_DOUBT) | KF_BIT(KF_REASON_JIT_FORCED))))
            add_why_unfit(adviser);
    } else if (kf_adviser_has(adviser, KF_REASON_CANNOT_RELINK) ||
               adviser->summary->verdict == KF_VERDICT_UNKNOWN) {
        if (adviser->unfit_modules)
            add_holdings(adviser);
    }
    kf_adviser_end(adviser, KF_ADVICE_CAUSE);
}

static void add_plain_causes(kf_adviser *adviser) {
    const kf_reason_facts *facts;
    for (size_t i = 0; (facts = kf_reason_by_priority(i)); i++)
        if (facts->cause && kf_adviser_has(adviser, facts->reason)) {
            kf_text_add(&adviser->text, "%s", facts->cause);
            kf_adviser_end(adviser, KF_ADVICE_CAUSE);
        }
}

static void add_jit(kf_adviser *adviser) {
    const kf_judgement *judgement = adviser->judgement;
    kf_text *text = &adviser->text;
    kf_target_set compiled = {0};
    bool relinks = false;
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        const kf_load *load = &adviser->result->loads[i];
        const bool is_input = kf_module_at(judgement, i)->role == KF_ROLE_LINK_INPUT;
        relinks = relinks || (judgement->states[i].relinked && load->outcome == KF_OUTCOME_JIT);
        if (load->image >= 0 && judgement->states[i].choice.verdict == KF_VERDICT_JIT &&
            (is_input || load->outcome == KF_OUTCOME_JIT))
            text->failed |= !kf_target_set_add_images(&compiled, &kf_images_of(judgement, i)[load->image], 1);
    }
    kf_text_add(text, "%s",
                judgement->driver.force_jit ? "The JIT is forced" : "There is no machine code for this GPU");
    if (adviser->summary->native)
        kf_text_add(text, " in %zu of its %zu modules", adviser->summary->jit,
                    adviser->summary->jit + adviser->summary->native);
    kf_text_add(text, ", so the driver ");
    if (compiled.count) {
        kf_text_add(text, "compiles ");
        if (adviser->summary->jit_bytes) {
            kf_text_add_size(text, adviser->summary->jit_bytes);
            kf_text_add(text, " of ");
        }
        kf_text_add_targets(text, &compiled);
    }
    if (relinks)
        kf_text_add(text, "%slinks the program again", compiled.count ? ", and " : "");
    if (!relinks && kf_is_trivial_jit(adviser->summary->jit_bytes))
        kf_text_add(text, ". That amount is trivial, and delays the first use by a fraction of a second.");
    else
        kf_text_add(text, ". That slows the first use; later runs take the result from a cache.");
    free(compiled.items);
    kf_adviser_end(adviser, KF_ADVICE_CAUSE);
}

void kf_advise_causes(kf_adviser *adviser) {
    add_driver_causes(adviser);
    add_unfit(adviser);
    if (kf_adviser_has(adviser, KF_REASON_PTX_TOO_NEW))
        add_ptx_too_new(adviser);
    add_plain_causes(adviser);
    kf_advise_missing_kernels(adviser);
    if (kf_adviser_has(adviser, KF_REASON_STUB))
        kf_advise_stub_cause(adviser);
    if (adviser->summary->verdict == KF_VERDICT_JIT)
        add_jit(adviser);
}

static bool openmp_is_missing(const kf_adviser *adviser) {
    const kf_judgement *judgement = adviser->judgement;
    for (size_t i = 0; i < kf_module_count(judgement); i++)
        if (kf_module_at(judgement, i)->openmp && adviser->result->loads[i].outcome == KF_OUTCOME_MISSING)
            return true;
    return false;
}

void kf_advise_error(kf_adviser *adviser) {
    const kf_result *summary = adviser->summary;
    kf_text *text = &adviser->text;
    if (summary->reason == KF_REASON_TRIAL_FAILED)
        return;
    if (summary->cuda_error)
        kf_text_add(text, "You would see: %s (%d)", kf_cuda_error_text(summary->cuda_error),
                    summary->cuda_error);
    else if (openmp_is_missing(adviser))
        kf_text_add(
            text, "You would see no error: an OpenMP program with no fitting image silently runs on the CPU. "
                  "OMP_TARGET_OFFLOAD=MANDATORY turns that into an error.");
    else if (summary->missing && adviser->judgement->gpu.target.kind == KF_CODE_AMD)
        kf_text_add(text, "You would see: hipErrorInvalidDeviceFunction, or hipErrorNoBinaryForGpu");
    kf_adviser_end(adviser, KF_ADVICE_ERROR);
}
