#include "report/check.h"

#include "report/check_text.h"
#include "report/survey.h"

#include <stdlib.h>

/* GitHub drops a summary of over 1 MiB. An escaped character takes at most six bytes. */
enum { LONGEST_SUMMARY = 160 * 1024 };

static void add_escaped(kf_text *out, const char *text, size_t size, const char *special,
                        const char *format) {
    for (const char *end = text + size; text < end; text++)
        if (strchr(special, *text))
            kf_text_add(out, format, *text);
        else
            kf_text_add_bytes(out, text, 1);
}

/* Takes `message` over. */
static void annotate(kf_text *out, const char *level, const kf_file *file, kf_text *message) {
    kf_text path = {0};
    kf_text_add_printable(&path, file ? file->path : "");
    while (message->size && message->data[message->size - 1] == '\n')
        message->size--;
    if (message->size) {
        kf_text_add(out, "::%s title=kernfit%s", level, file ? ",file=" : "");
        add_escaped(out, kf_text_string(&path), path.size, "%\r\n:,", "%%%02X");
        kf_text_add(out, "::");
        add_escaped(out, message->data, message->size, "%\r\n", "%%%02X");
        kf_text_add(out, "\n");
    }
    kf_text_free(&path);
    kf_text_free(message);
}

static void annotate_setup(kf_text *out, kf_check_writer *writer, size_t setup) {
    const kf_tally tally = writer->report->decision->setups[setup];
    kf_pool scratch = {0};
    const kf_causes causes = kf_find_causes(&scratch, writer->report, setup);
    const bool has_cause = causes.list.count && (tally.blocker || tally.verdict >= KF_VERDICT_UNKNOWN);
    kf_write_setup(writer, setup);
    annotate(out,
             tally.blocker                         ? "error"
             : tally.verdict >= KF_VERDICT_UNKNOWN ? "warning"
                                                   : "notice",
             has_cause ? causes.list.items->files->file : NULL, writer->out);
    kf_pool_free(&scratch);
}

static void add_error(kf_text *text, const kf_file *file) {
    kf_text_add(text, "Could not read ");
    kf_text_add_printable(text, file->path);
    kf_text_add(text, ": ");
    kf_write_note(text, (kf_style){0}, file->error);
}

void kf_check_write_annotations(kf_text *out, const kf_check_report *report) {
    const kf_survey *survey = report->survey;
    const bool passes = report->decision->answer == KF_PASSES;
    kf_text message = {0};
    for (size_t i = 0; i < survey->files.count; i++)
        if (survey->files.items[i].error) {
            add_error(&message, &survey->files.items[i]);
            annotate(out, "error", &survey->files.items[i], &message);
        }
    if (report->comparison || report->placement || report->claims || report->decision->size.limit ||
        report->overview || report->decision->verdict == KF_VERDICT_NONE ||
        survey->files.count == kf_survey_error_count(survey)) {
        kf_report_write_text(&message, report);
        annotate(out, passes ? "notice" : "error", NULL, &message);
        return;
    }
    kf_check_writer writer = {&message, report, {0}};
    for (size_t s = 0; s < survey->setups.count; s++)
        annotate_setup(out, &writer, s);
    free((void *)writer.warnings.items);
    kf_write_survey_notes(&message, report->style, survey);
    annotate(out, report->decision->lacks_library && !passes ? "error" : "notice", NULL, &message);
}

void kf_check_write_job_summary(kf_text *out, const kf_check_report *report) {
    static const char *const answers[] = {"passes", "does not pass", "cannot tell"};
    kf_text text = {0};
    for (size_t i = 0; i < report->survey->files.count; i++)
        if (report->survey->files.items[i].error)
            add_error(&text, &report->survey->files.items[i]);
    kf_report_write_text(&text, report);
    size_t size = KF_MIN(text.size, (size_t)LONGEST_SUMMARY);
    while (size && text.data[size - 1] != '\n')
        size--;
    kf_text_add(out, "### kernfit: %s\n\n<pre>\n", answers[report->decision->answer]);
    add_escaped(out, kf_text_string(&text), size, "<>&\"'[]`|", "&#%d;");
    kf_text_add(out, "%s</pre>\n\n", size < text.size ? "The rest is too long for a summary.\n" : "");
    kf_text_free(&text);
}
