#include "scan/trial.h"

#include "formats/binary.h"
#include "runtime/session.h"
#include "verdict/kernels.h"

#include <stdio.h>
#include <stdlib.h>

kf_trial *kf_trial_new(size_t module_count) {
    kf_trial *trial = calloc(1, sizeof *trial + module_count * sizeof *trial->cuda_errors);
    while (trial && trial->module_count < module_count)
        trial->cuda_errors[trial->module_count++] = KF_NOT_TRIED;
    return trial;
}

static void add_counts(const kf_trial *trial, kf_trial_counts *counts) {
    for (size_t i = 0; i < trial->module_count; i++) {
        counts->loaded += trial->cuda_errors[i] == 0;
        counts->refused += trial->cuda_errors[i] > 0;
        counts->not_tried += trial->cuda_errors[i] == KF_NOT_TRIED;
    }
}

kf_trial_counts kf_trial_count(const kf_trial *trial) {
    kf_trial_counts counts = {0};
    add_counts(trial, &counts);
    return counts;
}

void kf_text_add_trial(kf_text *text, kf_trial_counts counts) {
    kf_text_add(text, "Trial: the driver loaded %zu of ", counts.loaded);
    kf_text_add_count(text, counts.loaded + counts.refused + counts.not_tried, "module");
    if (counts.refused)
        kf_text_add(text, " and refused %zu", counts.refused);
    if (counts.not_tried)
        kf_text_add(text, "; %zu not tried", counts.not_tried);
    kf_text_add(text, ".");
}

void kf_text_add_trials(kf_text *text, const kf_survey *survey, size_t setup) {
    kf_trial_counts counts = {0};
    for (size_t i = 0; i < survey->files.count; i++) {
        kf_result *const *results = survey->files.items[i].results;
        if (results && kf_result_trial(results[setup]))
            add_counts(kf_result_trial(results[setup]), &counts);
    }
    if (counts.loaded + counts.refused + counts.not_tried == 0)
        return;
    kf_text_add(text, "  ");
    kf_text_add_trial(text, counts);
    kf_text_add(text, "\n");
}

typedef struct weighing {
    kf_full_result *result;
    kf_binary *binary;
    const int *cuda_errors;
    kf_error *error;
} weighing;

static kf_status kernels_of(const weighing *in, size_t module, const kf_image_summary **kernels) {
    static const kf_image_summary illegible = {.legibility = KF_ILLEGIBLE};
    const kf_module *about = kf_binary_module(in->binary, module);
    const int sample = kf_module_sample(&in->binary->contents, about);
    *kernels = &illegible;
    return sample < 0
               ? KF_OK
               : kf_binary_summary(in->binary, about->first_image + (size_t)sample, kernels, in->error);
}

static kf_status some_kernel_loads(const weighing *in, bool *found) {
    *found = false;
    for (size_t i = 0; i < in->result->load_count && !*found; i++) {
        const kf_image_summary *kernels;
        if (in->cuda_errors[i] > 0 || !kf_outcome_loads(in->result->loads[i].outcome))
            continue;
        KF_TRY(kernels_of(in, i, &kernels));
        *found = !kf_summary_is_empty(kernels);
    }
    return KF_OK;
}

static void worsen(kf_result *summary, kf_verdict verdict, kf_reason reason, int cuda_error) {
    summary->reasons |= KF_BIT(reason);
    if (summary->verdict < verdict && summary->verdict != KF_VERDICT_PARTIAL) {
        summary->reason = reason;
        summary->cuda_error = cuda_error;
        kf_result_keep_advice(summary, KF_ADVICE_NOTE);
    }
    summary->verdict = KF_MAX(summary->verdict, verdict);
}

static kf_status count_as_missing(const weighing *in, size_t module, bool name_kernels, size_t *count) {
    kf_result *summary = &in->result->summary;
    kf_load *load = &in->result->loads[module];
    const kf_image_summary *kernels;
    KF_TRY(kernels_of(in, module, &kernels));
    if (kf_summary_is_empty(kernels) && in->result->load_count > 1)
        return KF_OK;
    if (name_kernels && kernels->kernel_names)
        KF_FOR_EACH_KERNEL (name, kernels)
            KF_TRY(kf_result_add_missing_kernel(in->result, name, in->error));
    --*(load->outcome == KF_OUTCOME_JIT ? &summary->jit : &summary->native);
    summary->missing++;
    *load =
        (kf_load){KF_OUTCOME_MISSING, KF_EXCUSE_NONE, KF_REASON_TRIAL_FAILED, in->cuda_errors[module], -1};
    ++*count;
    return KF_OK;
}

/* A binary may link a module with others before it loads it itself, so alone it need not load. */
static kf_status weigh_refusals(const weighing *in) {
    bool some_load;
    KF_TRY(some_kernel_loads(in, &some_load));
    size_t count = 0;
    size_t first = 0;
    for (size_t i = 0; i < in->result->load_count; i++) {
        if (in->cuda_errors[i] <= 0 || !kf_outcome_loads(in->result->loads[i].outcome) ||
            (some_load && kf_binary_module(in->binary, i)->role == KF_ROLE_UNREGISTERED))
            continue;
        first = count ? first : i;
        KF_TRY(count_as_missing(in, i, some_load, &count));
    }
    if (!count)
        return KF_OK;
    const int cuda_error = in->cuda_errors[first];
    worsen(&in->result->summary, some_load ? KF_VERDICT_PARTIAL : KF_VERDICT_FAILS, KF_REASON_TRIAL_FAILED,
           cuda_error);
    kf_text text = {0};
    kf_text_add(&text, "The driver refused ");
    kf_text_add_count(&text, count, "module");
    kf_text_add(&text,
                " whose targets fit this GPU: module %zu with error %d%s. The code is damaged, or needs a "
                "symbol that it lacks.",
                first, cuda_error, count > 1 ? ", and others" : "");
    return kf_result_add_advice(in->result, KF_ADVICE_CAUSE, &text, in->error);
}

static kf_status weigh_failure(const weighing *in, const char *failure) {
    if (in->result->summary.verdict != KF_VERDICT_NONE)
        worsen(&in->result->summary, KF_VERDICT_UNKNOWN, KF_REASON_TRIAL_UNFINISHED, 0);
    kf_text text = {0};
    kf_text_add(&text, "The trial did not finish. ");
    kf_text_add_printable(&text, failure);
    return kf_result_add_advice(in->result, KF_ADVICE_CAUSE, &text, in->error);
}

static kf_status note_outcome(const weighing *in) {
    size_t unforeseen = 0;
    for (size_t i = 0; i < in->result->load_count; i++)
        unforeseen += in->cuda_errors[i] == 0 && kf_outcome_is_lacking(in->result->loads[i].outcome);
    kf_text text = {0};
    kf_text_add_trial(&text, kf_trial_count(in->result->trial));
    if (unforeseen)
        kf_text_add(&text,
                    " It loaded %zu that the verdict does not count on. The verdict stands: a trial starts "
                    "no runtime, and may draw on the JIT's cache.",
                    unforeseen);
    return kf_result_add_advice(in->result, KF_ADVICE_NOTE, &text, in->error);
}

/* An error such as "out of memory" says nothing of the code. */
static void find_failure(kf_trial *trial) {
    for (size_t i = 0; i < trial->module_count && !trial->failure[0]; i++)
        if (trial->cuda_errors[i] > 0 && !kf_error_blames_image(trial->cuda_errors[i]))
            snprintf(trial->failure, sizeof trial->failure,
                     "The driver gave error %d for module %zu, which is not about its code.",
                     trial->cuda_errors[i], i);
}

kf_status kf_result_add_trial(kf_result *result, kf_binary *binary, kf_trial *trial, kf_error *error) {
    const weighing in = {(kf_full_result *)result, binary, trial->cuda_errors, error};
    in.result->trial = trial;
    find_failure(trial);
    if (trial->failure[0])
        return weigh_failure(&in, trial->failure);
    KF_TRY(weigh_refusals(&in));
    return note_outcome(&in);
}
