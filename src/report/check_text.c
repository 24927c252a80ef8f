#include "report/check_text.h"

#include "report/survey.h"

#include <stdlib.h>

enum { FILES_IN_FULL = 3 };

static void write_advice(kf_check_writer *writer, int indent, const kf_file *file, size_t setup,
                         bool with_fixes) {
    kf_advice advice;
    for (size_t i = 0; (advice = kf_shown_advice(writer->report, file, &file->rulings[setup], i)).text; i++)
        if (with_fixes || advice.kind != KF_ADVICE_FIX)
            kf_write_once(writer, indent, advice);
}

/* The next advice from `*index` on, which must be a fix with `only_fixes`. NULL past the end. */
static const char *next_advice(const kf_check_report *report, const kf_file *file, size_t setup,
                               bool only_fixes, size_t *index) {
    kf_advice advice;
    do
        advice = kf_shown_advice(report, file, &file->rulings[setup], (*index)++);
    while (advice.text && only_fixes && advice.kind != KF_ADVICE_FIX);
    return advice.text;
}

/* Whether a file has the same advice as the one above, or with `only_fixes` the same fixes. False if it has
 * none. */
static bool repeats(const kf_check_report *report, const kf_file *file, const kf_file *above, size_t setup,
                    bool only_fixes) {
    for (size_t own_index = 0, other_index = 0, count = 0;; count++) {
        const char *own = next_advice(report, file, setup, only_fixes, &own_index);
        const char *other = next_advice(report, above, setup, only_fixes, &other_index);
        if (!own || !other)
            return count && own == other;
        if (strcmp(own, other) != 0)
            return false;
    }
}

/* Whoever names a loose file is likely to be building it, and wants the flags however small the gain. */
static bool shows_fixes(const kf_check_report *report, const kf_file *file, size_t setup) {
    const kf_ruling *ruling = &file->rulings[setup];
    return !file->package || kf_is_worth_fixing(report, setup, ruling->verdict, ruling->result->jit_bytes);
}

/* `above` is the file that the report has just described on this setup, or NULL. */
static void write_short_advice(kf_check_writer *writer, const kf_file *file, const kf_file *above,
                               size_t setup) {
    const kf_check_report *report = writer->report;
    const bool with_fixes = shows_fixes(report, file, setup);
    const bool may_refer = above && file->rulings[setup].verdict > KF_VERDICT_NATIVE &&
                           with_fixes == shows_fixes(report, above, setup);
    if (may_refer && repeats(report, file, above, setup, false)) {
        kf_text_add(writer->out, "  The same applies to this file.\n");
    } else if (may_refer && with_fixes && repeats(report, file, above, setup, true)) {
        write_advice(writer, 2, file, setup, false);
        kf_text_add(writer->out, "  The fix is the same as above.\n");
    } else {
        write_advice(writer, 2, file, setup, with_fixes);
    }
}

void kf_write_advice(kf_text *out, const kf_check_report *report, int indent, const kf_file *file,
                     size_t setup) {
    kf_check_writer writer = {out, report, {0}};
    write_advice(&writer, indent, file, setup, true);
    free((void *)writer.warnings.items);
}

static void write_module(kf_text *out, const kf_contents *contents, size_t index, const kf_load *load) {
    static const char *const outcomes[] = {"not counted", "native",  "jit",
                                           "unknown",     "missing", "other GPUs"};
    const kf_module *module = &contents->modules.items[index];
    const kf_image *images = kf_module_images(contents, module);
    char name[KF_TARGET_NAME_SIZE];
    kf_text_add(out, "  module %-4zu %-11s", index, outcomes[load->outcome]);
    if (load->image >= 0)
        kf_text_add(out, " loads image %d, %s, of", load->image,
                    kf_target_name(images[load->image].target, name));
    else if (load->cuda_error)
        kf_text_add(out, " error %d; it has", load->cuda_error);
    else
        kf_text_add(out, " it has");
    for (size_t i = 0; i < module->image_count; i++)
        kf_text_add(out, " %s", kf_target_name(images[i].target, name));
    kf_text_add(out, "%s\n", module->image_count ? "" : " no images");
}

static void write_in_full(kf_check_writer *writer, const kf_file *file, const kf_file *above, size_t setup) {
    const kf_check_report *report = writer->report;
    kf_text *out = writer->out;
    const kf_ruling *ruling = &file->rulings[setup];
    const kf_result *result = ruling->result;
    kf_text_add_printable(out, file->path);
    kf_text_add(out, " on ");
    kf_text_add_setup(out, &report->survey->setups.items[setup]);
    kf_text_add(out, ": ");
    kf_text_add_verdict(out, report->style, ruling->verdict, 0);
    kf_text_add(out, "%s\n", ruling->expected_gap ? " (expected)" : "");
    if (result->verdict == KF_VERDICT_NONE && !result->reason)
        kf_text_add(out, "  Its device code has no kernels.\n");
    if (kf_report_is_detailed(report))
        write_advice(writer, 2, file, setup, true);
    else
        write_short_advice(writer, file, above, setup);
    for (size_t i = 0; report->modules && i < file->contents.modules.count; i++)
        write_module(out, &file->contents, i, kf_result_load(result, i));
}

void kf_write_setup(kf_check_writer *writer, size_t setup) {
    const kf_survey *survey = writer->report->survey;
    const bool has_many = survey->files.count - kf_survey_error_count(survey) > FILES_IN_FULL;
    const bool in_full = !has_many || kf_report_is_detailed(writer->report);
    if (has_many)
        kf_write_grouped(writer, setup);
    kf_text_add(writer->out, "%s", has_many && in_full ? "\n" : "");
    const kf_file *above = NULL;
    for (size_t i = 0; in_full && i < survey->files.count; i++)
        if (survey->files.items[i].results) {
            write_in_full(writer, &survey->files.items[i], above, setup);
            above = &survey->files.items[i];
        }
}

static void write_setups(kf_text *out, const kf_check_report *report) {
    kf_check_writer writer = {out, report, {0}};
    for (size_t s = 0; s < report->survey->setups.count; s++) {
        const size_t start = out->size;
        kf_write_setup(&writer, s);
        const bool several_lines = strchr(out->data + start, '\n') != out->data + out->size - 1;
        if (several_lines && s + 1 < report->survey->setups.count)
            kf_text_add(out, "\n");
    }
    free((void *)writer.warnings.items);
}

static bool fails_everywhere(const kf_check_report *report) {
    for (size_t s = 0; s < report->survey->setups.count; s++)
        if (kf_setup_verdict(report, s) != KF_VERDICT_FAILS)
            return false;
    return true;
}

void kf_check_write_text(kf_text *out, const kf_check_report *report) {
    const kf_survey *survey = report->survey;
    const size_t errors = kf_survey_error_count(survey);
    const size_t file_count = survey->files.count - errors;
    if (report->preamble && file_count)
        kf_write_note(out, report->style, report->preamble);
    if (file_count && report->overview && !kf_report_is_detailed(report)) {
        kf_write_overview(out, report);
    } else if (file_count) {
        write_setups(out, report);
    } else if (!errors) {
        kf_text_add_printable(out, report->subject);
        kf_text_add(out, ": ");
        kf_text_add_verdict(out, report->style, report->decision->verdict, 0);
        kf_text_add(out, "\n  ");
        kf_write_no_device_code(out, survey);
    }
    if (file_count && fails_everywhere(report) && !kf_report_is_detailed(report))
        kf_write_notes_of_failure(out, report->style, survey);
    else
        kf_write_survey_notes(out, report->style, survey);
}
