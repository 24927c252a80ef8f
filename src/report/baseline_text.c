#include "report/check.h"

#include "support/names.h"

#include "report/check_text.h"
#include "report/survey.h"

enum { FILES_SHOWN = 3 };

static void add_names(kf_text *out, const kf_loss *losses, size_t count, size_t shown) {
    for (size_t i = 0; i < KF_MIN(count, shown); i++) {
        kf_text_add(out, "%s", i ? ", " : "");
        kf_text_add_printable(out, kf_file_name(losses[i].file->path));
        kf_text_add(out, "%s", losses[i].earlier_path ? "" : " (new)");
    }
    if (count > shown)
        kf_text_add(out, " and %zu more", count - shown);
}

/* The cause, and of the rest what the report has not said yet. */
static void advise(kf_text *out, const kf_check_report *report, const kf_loss *loss, kf_pool *pool,
                   kf_map *said) {
    kf_advice advice;
    for (size_t i = 0;
         (advice = kf_shown_advice(report, loss->file, &loss->file->rulings[loss->setup], i)).text; i++)
        if (kf_map_add(pool, said, advice.text) || i == 0 || report->verbose)
            kf_text_add_paragraph(out, report->style, 6, advice.text);
}

/* The losses of one kind under one setup. */
static void write_group(kf_text *out, const kf_check_report *report, const kf_loss *losses, size_t count) {
    const kf_ruling *ruling = losses->file ? &losses->file->rulings[losses->setup] : NULL;
    kf_text_add(out, "  ");
    kf_text_add_setup(out, &report->survey->setups.items[losses->setup]);
    kf_text_add(out, ": was %s, now ", kf_verdict_name(losses->was));
    kf_text_add_verdict(out, report->style, ruling ? ruling->verdict : KF_VERDICT_NONE, 0);
    if (!ruling) {
        kf_text_add(out, ", since no device code is left\n");
        return;
    }
    kf_text_add(out, ", in ");
    add_names(out, losses, count, report->verbose ? count : FILES_SHOWN);
    kf_text_add(out, "\n");
}

static void write_losses(kf_text *out, const kf_check_report *report) {
    static const char *const headings[] = {"GPUs that are lost", "Drivers that are lost", "Now needs the JIT",
                                           "Can no longer be judged"};
    const kf_loss *losses = report->comparison->losses.items;
    const size_t count = report->comparison->losses.count;
    kf_pool scratch = {0};
    kf_map said = {0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && losses[end].kind == losses[first].kind &&
               losses[end].setup == losses[first].setup)
            end++;
        if (first == 0 || losses[first - 1].kind != losses[first].kind)
            kf_text_add(out, "\n%s:\n", headings[losses[first].kind]);
        write_group(out, report, &losses[first], end - first);
        if (losses[first].file)
            advise(out, report, &losses[first], &scratch, &said);
    }
    kf_pool_free(&scratch);
    if (count)
        kf_text_add(
            out,
            "\nTo give something up on purpose, name what stays with --gpu or --driver, or use --allow jit "
            "or --expect.\n");
}

void kf_comparison_write_text(kf_text *out, const kf_check_report *report) {
    const kf_comparison *comparison = report->comparison;
    const bool unread = report->decision->is_unreadable || report->decision->lacks_library;
    kf_text_add_printable(out, report->subject);
    kf_text_add(out, " against ");
    kf_text_add_printable(out, comparison->baseline->path);
    kf_text_add(out, ": %s\n",
                unread                     ? "not all could be compared"
                : comparison->losses.count ? "support is lost"
                                           : "nothing is lost");
    write_losses(out, report);
    if (comparison->gone.count)
        kf_text_add(
            out, "\nNo file with device code has a name like these any more, so others stood in for them:\n");
    for (size_t i = 0; i < comparison->gone.count; i++) {
        kf_text_add(out, "  ");
        kf_text_add_printable(out, comparison->gone.items[i]);
        kf_text_add(out, "\n");
    }
    if (report->preamble)
        kf_write_note(out, report->style, report->preamble);
    kf_write_survey_notes(out, report->style, report->survey);
}
