#include "report/check_text.h"

#include "advice/advice.h"

enum { PACKAGES_SHOWN = 2, FILES_SHOWN = 3, FIXES_SHOWN = 3, ASIDES_SHOWN = 3 };

static void write_counts(kf_text *out, const kf_survey *survey, size_t setup) {
    size_t counts[KF_VERDICT_FAILS + 1] = {0};
    size_t expected = 0;
    size_t optional = 0;
    size_t total = 0;
    for (size_t i = 0; i < survey->files.count; i++) {
        const kf_ruling *rulings = survey->files.items[i].rulings;
        if (rulings) {
            const kf_ruling *ruling = &rulings[setup];
            ++*(ruling->expected_gap            ? &expected
                : kf_ruling_is_optional(ruling) ? &optional
                                                : &counts[ruling->verdict]);
            total++;
        }
    }
    kf_text_add(out, "  %zu of %zu files have device code", total, survey->files_seen);
    const char *separator = ": ";
    for (int verdict = KF_VERDICT_FAILS; verdict >= KF_VERDICT_NONE; verdict--)
        if (counts[verdict]) {
            kf_text_add(out, "%s%zu %s", separator, counts[verdict],
                        verdict == KF_VERDICT_NONE ? "with nothing to judge"
                        : verdict == KF_VERDICT_FAILS && counts[verdict] > 1
                            ? "fail"
                            : kf_verdict_name((kf_verdict)verdict));
            separator = ", ";
        }
    if (optional)
        kf_text_add(out, "%s%zu lacking code that is probably optional", separator, optional);
    if (expected)
        kf_text_add(out, "%s%zu for other GPUs", optional ? ", " : separator, expected);
    kf_text_add(out, ".\n");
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

static void write_package(kf_text *out, const kf_affected *files, size_t count) {
    const kf_package *package = files->file->package;
    kf_text_add(out, "    ");
    if (package) {
        kf_text_add_package(out, package);
        kf_text_add(out, ": ");
    }
    for (size_t i = 0; i < KF_MIN(count, FILES_SHOWN); i++) {
        kf_text_add(out, "%s", i == 0 ? "" : package ? ", " : "\n    ");
        kf_text_add_printable(out, package ? kf_file_name(files[i].file->path) : files[i].file->path);
    }
    if (count > FILES_SHOWN)
        kf_text_add(out, "%sand %zu more", package ? " " : "\n    ", count - FILES_SHOWN);
    kf_text_add(out, "\n");
}

static void write_packages(kf_text *out, const kf_cause *cause) {
    size_t first = 0;
    for (size_t shown = 0; first < cause->count && shown < PACKAGES_SHOWN; shown++) {
        const size_t count = kf_count_in_package(cause, first);
        write_package(out, &cause->files[first], count);
        first += count;
    }
    if (first < cause->count)
        kf_text_add(out, "    and %zu more in other packages\n", cause->count - first);
}

static bool has_advice(const kf_ruling *ruling, const char *text) {
    const char *own;
    for (size_t i = 0; ruling && (own = kf_ruling_advice(ruling, i).text); i++)
        if (strcmp(own, text) == 0)
            return true;
    return false;
}

/* Leaves out the fixes that `given` has too. */
static void write_fixes(kf_check_writer *writer, int indent, const kf_cause *cause, const kf_ruling *given) {
    kf_advice advice;
    size_t shown = 0;
    for (size_t i = 0; (advice = kf_shown_advice(writer->report, cause->files->file, cause->cure, i)).text;
         i++)
        if (advice.kind == KF_ADVICE_FIX && !has_advice(given, advice.text) && shown++ < FIXES_SHOWN)
            kf_write_once(writer, indent, advice);
}

static void write_example(kf_check_writer *writer, const kf_cause *cause) {
    const kf_affected *example = cause->files;
    kf_advice advice;
    for (size_t i = 0; (advice = kf_shown_advice(writer->report, example->file, example->ruling, i)).text;
         i++) {
        if (advice.kind == KF_ADVICE_FIX || advice.kind == KF_ADVICE_WARNING)
            continue;
        kf_text line = {0};
        if (i == 0 && cause->count > 1) {
            kf_text_add(&line, "For example, ");
            kf_text_add_printable(&line, kf_file_name(example->file->path));
            kf_text_add(&line, ": ");
        }
        kf_text_add(&line, "%s", advice.text);
        kf_text_add_paragraph(writer->out, writer->report->style, 4, kf_text_string(&line));
        kf_text_free(&line);
    }
}

static void write_cause(kf_check_writer *writer, const kf_cause *cause, const kf_cause *first) {
    kf_text *out = writer->out;
    kf_text_add(out, "\n  ");
    kf_text_add_verdict(out, writer->report->style, cause->verdict, 0);
    kf_text_add(out, ": %s (",
                kf_ruling_is_optional(cause->files->ruling) ? "code that is probably optional"
                                                            : cause->reason->summary);
    kf_text_add_count(out, cause->count, "file");
    if (cause->verdict == KF_VERDICT_JIT) {
        kf_text_add(out, ", ");
        kf_text_add_size(out, cause->jit_bytes);
        kf_text_add(out, " of PTX");
    }
    kf_text_add(out, ")\n");
    write_packages(out, cause);
    write_example(writer, cause);
    if (cause != first)
        write_fixes(writer, 4, cause, first->cure);
}

/* One line for an expected gap or a trivial amount of PTX. */
static void write_aside(kf_check_writer *writer, const kf_cause *cause) {
    const char *gap = cause->files->ruling->expected_gap;
    kf_text line = {0};
    kf_text_add(&line, "%s", gap ? "Expected not to run: " : "The driver compiles ");
    if (!gap) {
        kf_text_add_size(&line, cause->jit_bytes);
        kf_text_add(&line, " of PTX for ");
    }
    kf_text_add_printable(&line, kf_file_name(cause->files->file->path));
    if (cause->count > 1)
        kf_text_add(&line, " and %zu more", cause->count - 1);
    kf_text_add(&line, gap ? ", because " : ", which is trivial");
    kf_text_add_printable(&line, gap ? gap : "");
    kf_text_add(&line, ".");
    kf_text_add_paragraph(writer->out, writer->report->style, 2, kf_text_string(&line));
    kf_text_free(&line);
}

/* A file's own warnings are alike, so the one about the newest toolkit stands for all. */
static void write_warnings(kf_check_writer *writer, size_t setup, bool runs) {
    const kf_survey *survey = writer->report->survey;
    const kf_file *newest = NULL;
    for (size_t i = 0; i < survey->files.count; i++) {
        const kf_file *file = &survey->files.items[i];
        if (!file->rulings)
            continue;
        const kf_ruling *ruling = &file->rulings[setup];
        if (ruling->note.text && ruling->note.kind == KF_ADVICE_WARNING)
            kf_write_once(writer, 2, ruling->note);
        const kf_advice *advice;
        for (size_t a = 0; runs && !ruling->expected_gap && (advice = kf_result_advice(ruling->result, a));
             a++)
            if (advice->kind == KF_ADVICE_WARNING &&
                (!newest || file->contents.info.toolkit > newest->contents.info.toolkit))
                newest = file;
    }
    const kf_advice *advice;
    for (size_t a = 0; newest && (advice = kf_result_advice(newest->rulings[setup].result, a)); a++)
        if (advice->kind == KF_ADVICE_WARNING)
            kf_write_once(writer, 2, *advice);
}

/* What needs no fix of its own. A report that fails leaves it out. */
static bool is_aside(const kf_cause *cause, const kf_causes *causes) {
    const bool is_minor = cause->verdict == KF_VERDICT_JIT ? kf_is_trivial_jit(cause->jit_bytes)
                                                           : kf_ruling_is_optional(cause->files->ruling);
    return cause->files->ruling->expected_gap || causes->is_trivial_jit ||
           (cause != causes->list.items && is_minor);
}

void kf_write_grouped(kf_check_writer *writer, size_t setup) {
    const kf_check_report *report = writer->report;
    const kf_verdict verdict = kf_setup_verdict(report, setup);
    kf_text *out = writer->out;
    kf_pool scratch = {0};
    const kf_causes causes = kf_find_causes(&scratch, report, setup);
    const kf_cause *list = causes.list.items;
    kf_text_add_printable(out, report->subject);
    kf_text_add(out, " on ");
    kf_text_add_setup(out, &report->survey->setups.items[setup]);
    kf_text_add(out, ": ");
    kf_text_add_verdict(out, report->style, causes.is_trivial_jit ? KF_VERDICT_NATIVE : verdict, 0);
    kf_text_add(out, "%s\n", causes.is_trivial_jit ? ", " KF_TRIVIAL_JIT_WORDS : "");
    write_counts(out, report->survey, setup);
    if (causes.list.count && !is_aside(list, &causes)) {
        write_fixes(writer, 2, list, NULL);
        const bool lacks_code = list->reason->reason_class == KF_CLASS_NO_CODE ||
                                list->files->ruling->result->reasons >> KF_REASON_NO_IMAGE & 1;
        if (lacks_code && kf_is_installed_package(report, list->files->file))
            kf_write_once(
                writer, 2,
                (kf_advice){
                    KF_ADVICE_FIX,
                    "For the command that installs such a build, run kernfit doctor on this environment."});
    }
    write_trials(out, report->survey, setup);
    const bool runs = verdict < KF_VERDICT_UNKNOWN;
    for (size_t i = 0, asides = 0; runs && i < causes.list.count; i++)
        if (is_aside(&list[i], &causes) && asides++ < ASIDES_SHOWN)
            write_aside(writer, &list[i]);
    write_warnings(writer, setup, runs);
    for (size_t i = 0; i < causes.list.count; i++)
        if (!is_aside(&list[i], &causes))
            write_cause(writer, &list[i], list);
    kf_pool_free(&scratch);
}
