/* From modules to a file's verdict. docs/rules.md states the rules. */
#include "verdict/judgement.h"

#include "advice/advice.h"
#include "base/options.h"
#include "formats/identify.h"
#include "target/versions.h"
#include "verdict/excuses.h"
#include "verdict/gaps.h"
#include "verdict/kernels.h"
#include "verdict/missing_kernels.h"
#include "verdict/modules.h"
#include "verdict/version_bounds.h"

#include <stdlib.h>

static kf_status any_with(kf_judgement *judgement, kf_outcome outcome, bool *found) {
    return kf_any_has_kernels(judgement, kf_module_has_outcome, (int)outcome, found);
}

/* Counts again the modules that were set aside and whose choice has this verdict. */
static void recall(kf_judgement *judgement, kf_verdict verdict) {
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        kf_module_state *state = &judgement->states[i];
        if (state->outcome == KF_OUTCOME_OTHER_GPUS && state->choice.verdict == verdict) {
            state->outcome = kf_outcome_of(state->choice);
            state->excuse = KF_EXCUSE_NONE;
        }
    }
}

/* The entry behind a failure, when the modules that do not load are all expected gaps by their kernels. */
static const kf_gap *gap_of_every_module(const kf_judgement *judgement) {
    const kf_gap *gap = NULL;
    for (size_t i = 0; i < kf_module_count(judgement); i++) {
        const kf_module_state *state = &judgement->states[i];
        if (state->outcome == KF_OUTCOME_IGNORED)
            continue;
        if (!state->gap || !state->gap->kernels)
            return NULL;
        gap = state->gap;
    }
    return gap;
}

static bool is_refused(const kf_judgement *judgement, size_t module, int unused) {
    (void)unused;
    return kf_is_refused(&judgement->states[module]);
}

static bool is_misfit(const kf_judgement *judgement, size_t module, int unused) {
    return judgement->states[module].outcome == KF_OUTCOME_MISSING && !is_refused(judgement, module, unused);
}

static kf_status weigh_when_nothing_loads(kf_judgement *judgement, kf_verdict *verdict) {
    /* Where the driver is the cause, modules for other GPUs have no part in it, and nor have empty ones. */
    bool refused;
    KF_TRY(kf_any_has_kernels(judgement, is_refused, 0, &refused));
    if (!refused) {
        recall(judgement, KF_VERDICT_FAILS);
        recall(judgement, KF_VERDICT_UNKNOWN);
    } else {
        bool unused; /* asking is what sets the empty ones aside */
        KF_TRY(kf_any_has_kernels(judgement, is_misfit, 0, &unused));
    }
    bool missing;
    bool unknown;
    KF_TRY(any_with(judgement, KF_OUTCOME_MISSING, &missing));
    KF_TRY(any_with(judgement, KF_OUTCOME_UNKNOWN, &unknown));
    if (unknown) { /* what is certainly missing stays so, but "nothing loads" is no longer sure */
        KF_TRY(kf_excuse_by_headers(judgement));
        KF_TRY(kf_apply_gaps(judgement));
    }
    if (unknown && missing)
        KF_TRY(any_with(judgement, KF_OUTCOME_MISSING, &missing));
    if (missing)
        *verdict = unknown ? KF_VERDICT_PARTIAL : KF_VERDICT_FAILS;
    else
        *verdict = unknown ? KF_VERDICT_UNKNOWN : KF_VERDICT_NONE;
    if (*verdict == KF_VERDICT_UNKNOWN)
        recall(judgement, KF_VERDICT_UNKNOWN);
    return KF_OK;
}

static bool any_module_is(const kf_judgement *judgement, kf_outcome outcome) {
    for (size_t i = 0; i < kf_module_count(judgement); i++)
        if (judgement->states[i].outcome == outcome)
            return true;
    return false;
}

static kf_status weigh(kf_judgement *judgement, kf_verdict *verdict) {
    KF_TRY(kf_judge_modules(judgement));
    KF_TRY(kf_excuse_by_headers(judgement));
    KF_TRY(kf_apply_gaps(judgement));
    bool native;
    bool jit;
    KF_TRY(any_with(judgement, KF_OUTCOME_NATIVE, &native));
    KF_TRY(any_with(judgement, KF_OUTCOME_JIT, &jit));
    if (!native && !jit) {
        recall(judgement, KF_VERDICT_JIT);
        KF_TRY(any_with(judgement, KF_OUTCOME_JIT, &jit));
    }
    if (!native && !jit)
        return weigh_when_nothing_loads(judgement, verdict);
    KF_TRY(kf_list_missing_kernels(judgement));
    *verdict = jit ? KF_VERDICT_JIT : KF_VERDICT_NATIVE;
    if (any_module_is(judgement, KF_OUTCOME_MISSING))
        *verdict = KF_VERDICT_PARTIAL;
    else if (any_module_is(judgement, KF_OUTCOME_UNKNOWN))
        *verdict = KF_VERDICT_UNKNOWN;
    return KF_OK;
}

static bool has_code_for_vendor(const kf_judgement *judgement) {
    for (size_t i = 0; i < kf_module_count(judgement); i++)
        if (kf_module_is_for_vendor(judgement, i))
            return true;
    return false;
}

static kf_status reach_verdict(kf_judgement *judgement) {
    kf_result *summary = &judgement->result->summary;
    KF_TRY(weigh(judgement, &summary->verdict));
    if (summary->verdict != KF_VERDICT_NONE || kf_module_count(judgement) == 0)
        return KF_OK;
    if (!has_code_for_vendor(judgement)) {
        summary->verdict = KF_VERDICT_FAILS;
        summary->reasons = KF_BIT(KF_REASON_OTHER_VENDOR);
    } else if (judgement->options.kernel) {
        summary->reasons = KF_BIT(KF_REASON_NO_SUCH_KERNEL);
    } else if (!kf_is_host_format(judgement->contents->info.format) ||
               kf_has_role(judgement, KF_ROLE_UNREGISTERED)) {
        /* Code that no compiler put there by itself is meant to be loaded, with or without kernels. */
        judgement->every_module_counts = true;
        KF_TRY(weigh(judgement, &summary->verdict));
    }
    return KF_OK;
}

/* What stops every module, before the driver looks at any. */
static kf_reasons obstacles(const kf_judgement *judgement) {
    const kf_driver *driver = &judgement->driver;
    if (judgement->gpu.target.kind != KF_CODE_SASS || !driver->cuda)
        return 0;
    kf_reasons reasons =
        kf_driver_runs_toolkit(driver, judgement->runtime) ? 0 : KF_BIT(KF_REASON_DRIVER_TOO_OLD);
    const kf_span drivers = kf_drivers_for_gpu(judgement->gpu.target.arch);
    if (driver->cuda < drivers.oldest)
        reasons |= KF_BIT(KF_REASON_DRIVER_PREDATES_GPU);
    if (drivers.newest && driver->cuda > drivers.newest)
        reasons |= KF_BIT(KF_REASON_DRIVER_DROPPED_GPU);
    return reasons;
}

static int cuda_error_for(const kf_judgement *judgement, kf_reason reason, const kf_module *module) {
    /* An OpenMP program reports nothing, and AMD's errors are not CUDA's. */
    if (judgement->gpu.target.kind != KF_CODE_SASS || module->openmp)
        return 0;
    return kf_cuda_error_of(reason, module->format);
}

static void record_module(const kf_judgement *judgement, size_t module, kf_reasons blocked, bool relinks) {
    const kf_module_state *state = &judgement->states[module];
    const kf_module *about = kf_module_at(judgement, module);
    kf_result *summary = &judgement->result->summary;
    kf_load *load = &judgement->result->loads[module];
    const bool is_input = judgement->has_link_inputs && about->role == KF_ROLE_LINK_INPUT;
    const bool loads = !blocked && !state->choice.reasons && (!is_input || relinks);
    *load = (kf_load){state->outcome, state->excuse, kf_first_reason(state->choice.reasons | blocked), 0,
                      loads ? state->choice.image : -1};
    load->cuda_error = cuda_error_for(judgement, load->reason, about);
    if (blocked && load->outcome != KF_OUTCOME_IGNORED) {
        load->outcome = KF_OUTCOME_MISSING;
        load->excuse = KF_EXCUSE_NONE;
    }
    size_t unused = 0;
    size_t *counts[] = {&unused,           &summary->native,  &summary->jit,
                        &summary->unknown, &summary->missing, &summary->other_gpus};
    ++*counts[load->outcome];
    if (kf_outcome_is_lacking(state->outcome))
        summary->reasons |= state->choice.reasons;
    if (kf_outcome_is_lacking(load->outcome) && load->reason == kf_first_reason(summary->reasons))
        summary->cuda_error = load->cuda_error;
    if (load->image >= 0 && state->choice.verdict == KF_VERDICT_JIT &&
        (is_input || load->outcome == KF_OUTCOME_JIT))
        summary->jit_bytes += kf_images_of(judgement, module)[load->image].size;
}

static void record(kf_judgement *judgement) {
    kf_result *summary = &judgement->result->summary;
    const bool has_kernels = summary->verdict != KF_VERDICT_NONE && !summary->reasons;
    kf_reasons blocked = has_kernels ? obstacles(judgement) : 0;
    if (blocked == KF_BIT(KF_REASON_DRIVER_TOO_OLD) && kf_driver_cuda_is_a_guess(&judgement->driver)) {
        summary->verdict = KF_MAX(summary->verdict, KF_VERDICT_UNKNOWN);
        summary->reasons |= KF_BIT(KF_REASON_PAST_TABLES);
        blocked = 0;
    }
    if (blocked)
        summary->verdict = KF_VERDICT_FAILS;
    summary->reasons |= blocked;
    bool relinks = false;
    for (size_t i = 0; i < kf_module_count(judgement); i++)
        relinks =
            relinks || (judgement->states[i].relinked && judgement->states[i].outcome == KF_OUTCOME_JIT);
    for (size_t i = 0; i < kf_module_count(judgement); i++)
        record_module(judgement, i, blocked, relinks);
    summary->reason = kf_first_reason(summary->reasons);
    summary->oldest_driver = has_kernels ? kf_oldest_driver(judgement) : 0;
}

static kf_status mark_if_expected(const kf_judgement *judgement) {
    kf_result *summary = &judgement->result->summary;
    if (summary->verdict < KF_VERDICT_UNKNOWN)
        return KF_OK;
    const kf_gap *gap = kf_whole_file_gap(judgement);
    gap = gap ? gap : gap_of_every_module(judgement);
    return gap ? kf_result_expect(summary, gap->reason ? gap->reason : "it is listed", judgement->error)
               : KF_OK;
}

/* Code that a runtime registers needs one, even where, as in an object, none is linked yet. */
static int runtime_of(const kf_contents *contents) {
    if (contents->info.runtime || !kf_is_host_format(contents->info.format))
        return contents->info.runtime;
    for (size_t i = 0; i < contents->modules.count; i++) {
        const kf_module *module = &contents->modules.items[i];
        if (module->format == KF_FORMAT_FATBIN && module->role != KF_ROLE_UNREGISTERED)
            return contents->info.toolkit;
    }
    return 0;
}

static kf_status judge(kf_judgement *judgement) {
    if (!judgement->states || !judgement->result)
        return KF_FAIL_MEMORY(judgement->error);
    judgement->result->load_count = kf_module_count(judgement);
    judgement->result->loads = calloc(kf_module_count(judgement) + 1, sizeof(kf_load));
    if (!judgement->result->loads)
        return KF_FAIL_MEMORY(judgement->error);
    judgement->driver_is_given = judgement->driver.cuda != 0;
    /* "New enough" ends at the last driver that knows the GPU. */
    if (judgement->gpu.target.kind != KF_CODE_SASS)
        judgement->driver = (kf_driver){0};
    else if (!judgement->driver_is_given)
        judgement->driver.cuda = kf_drivers_for_gpu(judgement->gpu.target.arch).newest;
    KF_TRY(reach_verdict(judgement));
    record(judgement);
    KF_TRY(kf_advise(judgement));
    /* Where nothing fits, no driver would do. */
    kf_result *summary = &judgement->result->summary;
    if (summary->verdict == KF_VERDICT_FAILS && summary->reasons == KF_BIT(KF_REASON_NO_IMAGE))
        summary->oldest_driver = 0;
    return mark_if_expected(judgement);
}

kf_status kf_judge(const kf_contents *contents, const char *path, kf_oracle oracle, const kf_gpu *gpu,
                   const kf_driver *driver, const kf_check_options *options, kf_result **result,
                   kf_error *error) {
    *result = NULL;
    if (gpu->target.kind != KF_CODE_SASS && gpu->target.kind != KF_CODE_AMD)
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "a GPU's target must be machine code");
    kf_judgement judgement = {
        .contents = contents,
        .path = path,
        .oracle = oracle,
        .gpu = *gpu,
        .driver = driver ? *driver : (kf_driver){0},
        .runtime = runtime_of(contents),
        .states = calloc(contents->modules.count + 1, sizeof(kf_module_state)),
        .result = calloc(1, sizeof(kf_full_result)),
        .error = error,
    };
    kf_options_copy(&judgement.options, sizeof judgement.options, options);
    const kf_status status = judge(&judgement);
    free(judgement.states);
    if (status == KF_OK)
        *result = (kf_result *)judgement.result;
    else
        kf_result_free((kf_result *)judgement.result);
    return status;
}
