#include "report/check_text.h"

#include "support/names.h"

#include "advice/advice.h"

#include <stdlib.h>
#include <string.h>

enum { PACKAGES_SHOWN = 8, FILES_SHOWN = 3, GAPS_SHOWN = 6 };

typedef struct finding {
    const kf_file *file;
    const kf_ruling *ruling;
} finding;

static int compare_causes(const kf_ruling *a, const kf_ruling *b) {
    if (!a->expected_gap != !b->expected_gap)
        return a->expected_gap ? 1 : -1;
    if (a->expected_gap)
        return strcmp(a->expected_gap, b->expected_gap);
    return a->verdict != b->verdict
               ? (int)b->verdict - (int)a->verdict
               : (int)(kf_facts_of_reason(a->result->reason) - kf_facts_of_reason(b->result->reason));
}

/* NVIDIA's come as another package's dependencies, and it is that one which the user can change. */
static size_t package_rank(const finding *item) {
    const kf_package *package = item->file->package;
    if (!package)
        return SIZE_MAX;
    return package->index + (strncmp(package->name, "nvidia_", 7) == 0 ? SIZE_MAX / 2 : 0);
}

static int compare_findings(const void *left, const void *right) {
    const finding *a = left;
    const finding *b = right;
    const int by_cause = compare_causes(a->ruling, b->ruling);
    if (by_cause)
        return by_cause;
    if (package_rank(a) != package_rank(b))
        return package_rank(a) < package_rank(b) ? -1 : 1;
    return (a->file > b->file) - (a->file < b->file);
}

static void write_counts(kf_text *out, const kf_survey *survey, size_t setup) {
    size_t counts[KF_VERDICT_FAILS + 1] = {0};
    size_t expected = 0;
    size_t set_aside = 0;
    size_t total = 0;
    for (size_t i = 0; i < survey->files.count; i++) {
        if (!survey->files.items[i].results)
            continue;
        const kf_ruling *ruling = &survey->files.items[i].rulings[setup];
        ++*(ruling->expected_gap ? &expected : &counts[ruling->verdict]);
        set_aside += ruling->result->other_gpus;
        total++;
    }
    kf_text_add(out, "  %zu of %zu files have device code", total, survey->files_seen);
    const char *separator = ": ";
    for (int verdict = KF_VERDICT_FAILS; verdict >= KF_VERDICT_NONE; verdict--)
        if (counts[verdict]) {
            kf_text_add(out, "%s%zu %s", separator, counts[verdict],
                        verdict == KF_VERDICT_NONE ? "none (no kernels, or another vendor's)"
                                                   : kf_verdict_name((kf_verdict)verdict));
            separator = ", ";
        }
    if (expected)
        kf_text_add(out, "%s%zu expected not to run", separator, expected);
    kf_text_add(out, ".\n");
    if (set_aside) {
        kf_text_add(out, "  Set aside ");
        kf_text_add_count(out, set_aside, "module");
        kf_text_add(out, " for other GPUs; --verbose says why.\n");
    }
}

static void write_trials(kf_text *out, const kf_survey *survey, size_t setup) {
    kf_trial_counts counts = {0};
    for (size_t i = 0; i < survey->files.count; i++) {
        kf_result *const *results = survey->files.items[i].results;
        if (results && kf_full_result_of(results[setup])->trial)
            kf_trial_add_counts(kf_full_result_of(results[setup])->trial, &counts);
    }
    if (counts.loaded + counts.refused + counts.not_tried == 0)
        return;
    kf_text_add(out, "  ");
    kf_text_add_trial(out, counts);
    kf_text_add(out, "\n");
}

static void write_package(kf_text *out, const finding *items, size_t count) {
    const kf_package *package = items[0].file->package;
    kf_text_add(out, "    ");
    if (package) {
        kf_text_add_printable(out, package->name);
        kf_text_add(out, "%s", package->version ? " " : "");
        kf_text_add_printable(out, package->version ? package->version : "");
        kf_text_add(out, ": ");
    }
    for (size_t i = 0; i < KF_MIN(count, FILES_SHOWN); i++) {
        kf_text_add(out, "%s", i == 0 ? "" : package ? ", " : "\n    ");
        kf_text_add_printable(out, package ? kf_file_name(items[i].file->path) : items[i].file->path);
    }
    if (count > FILES_SHOWN)
        kf_text_add(out, "%sand %zu more", package ? " " : "\n    ", count - FILES_SHOWN);
    kf_text_add(out, "\n");
}

static void write_packages(kf_text *out, const finding *items, size_t count) {
    size_t shown = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && items[end].file->package == items[first].file->package)
            end++;
        if (shown++ == PACKAGES_SHOWN) {
            kf_text_add(out, "    and %zu more files in other packages\n", count - first);
            return;
        }
        write_package(out, &items[first], end - first);
    }
}

static void write_cause(kf_text *out, kf_style style, const finding *items, size_t count) {
    const finding *example = items;
    uint64_t jit_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        jit_bytes += items[i].ruling->result->jit_bytes;
        /* The driver that the most demanding file needs will do for all. */
        if (items[i].ruling->result->oldest_driver > example->ruling->result->oldest_driver)
            example = &items[i];
    }
    kf_text_add(out, "\n  ");
    kf_text_add_verdict(out, style, example->ruling->verdict, 0);
    kf_text_add(out, ": %s (", kf_facts_of_reason(example->ruling->result->reason)->summary);
    kf_text_add_count(out, count, "file");
    if (example->ruling->verdict == KF_VERDICT_JIT) {
        kf_text_add(out, ", ");
        kf_text_add_size(out, jit_bytes);
        kf_text_add(out, " of PTX");
    }
    kf_text_add(out, ")\n");
    write_packages(out, items, count);
    if (count > 1) {
        kf_text_add(out, "    For example, ");
        kf_text_add_printable(out, kf_file_name(example->file->path));
        kf_text_add(out, ":\n");
    }
    kf_write_advice(out, style, 6, example->ruling);
}

static void write_gap(kf_text *out, kf_style style, const finding *items, size_t count) {
    kf_text line = {0};
    kf_text_add(&line, "expected: ");
    kf_text_add_printable(&line, items[0].ruling->expected_gap);
    kf_text_add(out, "\n");
    kf_text_add_paragraph(out, style, 2, kf_text_string(&line));
    out->failed |= line.failed;
    kf_text_free(&line);
    write_packages(out, items, count);
}

static void write_findings(kf_text *out, kf_style style, const finding *items, size_t count) {
    size_t gaps = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_causes(items[end].ruling, items[first].ruling) == 0)
            end++;
        if (!items[first].ruling->expected_gap)
            write_cause(out, style, &items[first], end - first);
        else if (gaps++ < GAPS_SHOWN)
            write_gap(out, style, &items[first], end - first);
    }
}

void kf_write_grouped(kf_text *out, const kf_check_report *report, size_t setup) {
    const kf_survey *survey = report->survey;
    kf_text_add_printable(out, report->subject);
    kf_text_add(out, " on ");
    kf_text_add_setup(out, &survey->setups.items[setup]);
    kf_text_add(out, ": ");
    kf_text_add_verdict(out, report->style, kf_setup_verdict(report, setup), 0);
    kf_text_add(out, "\n");
    write_counts(out, survey, setup);
    write_trials(out, survey, setup);
    finding *items = calloc(survey->files.count + 1, sizeof *items);
    if (!items) {
        out->failed = true;
        return;
    }
    size_t count = 0;
    const kf_advice *warning = NULL;
    const kf_file *warned = NULL;
    for (size_t i = 0; i < survey->files.count; i++) {
        const kf_file *file = &survey->files.items[i];
        const kf_result *result = file->results ? file->results[setup] : NULL;
        if (result && file->rulings[setup].verdict > KF_VERDICT_NATIVE)
            items[count++] = (finding){file, &file->rulings[setup]};
        const kf_advice *advice;
        for (size_t a = 0;
             result && result->verdict == KF_VERDICT_NATIVE && (advice = kf_result_advice(result, a)); a++)
            if (advice->kind == KF_ADVICE_WARNING &&
                (!warned || file->contents.info.toolkit > warned->contents.info.toolkit)) {
                warning = advice;
                warned = file;
            }
    }
    qsort(items, count, sizeof *items, compare_findings);
    write_findings(out, report->style, items, count);
    free(items);
    if (warned) {
        kf_text_add(out, "\n  About ");
        kf_text_add_printable(out, kf_file_name(warned->path));
        kf_text_add(out, ", and perhaps others:\n");
        kf_text_add_paragraph(out, report->style, 4, warning->text);
    }
}
