#include "report/html.h"

#include "advice/jetson.h"
#include "support/names.h"

#include "report/check.h"
#include "report/check_text.h"
#include "report/survey.h"
#include "target/versions.h"
#include "verdict/fit.h"

#include <stdlib.h>

static const char *label_of(const kf_ruling *ruling) {
    return ruling->expected_gap ? "expected" : kf_verdict_name(ruling->verdict);
}

static void write_heading(kf_text *out, const kf_check_report *report) {
    /* Over every type of GPU the worst verdict is nearly always `fails`, which tells nothing. */
    const bool has_answer = !report->overview && !report->comparison && !report->decision->size.limit;
    kf_html_start(out, report->subject, has_answer ? kf_verdict_name(report->decision->verdict) : NULL);
    kf_text_add(out, "<p>Device code is in %zu of ",
                report->survey->files.count - kf_survey_error_count(report->survey));
    kf_text_add_count(out, report->survey->files_seen, "file");
    kf_text_add(out, ".</p>\n");
}

static void write_legend(kf_text *out) {
    static const char *const meanings[][2] = {
        {"native", "machine code loads"},
        {"jit", "runs once the driver has compiled PTX"},
        {"partial", "some kernels will not load"},
        {"fails", "nothing loads"},
        {"unknown", "the evidence does not decide"},
        {"none", "no kernels to judge"},
        {"expected", "a known gap, which does not count"},
    };
    kf_text_add(out, "<ul class=legend>");
    for (size_t i = 0; i < KF_COUNT(meanings); i++) {
        kf_text_add(out, "<li>");
        kf_html_add_badge(out, meanings[i][0]);
        kf_text_add(out, " %s\n", meanings[i][1]);
    }
    kf_text_add(out, "</ul>\n");
}

static void write_column_head(kf_text *out, const kf_setup *setup) {
    char capability[KF_TARGET_NAME_SIZE];
    const char *name = setup->gpu.name[0] ? setup->gpu.name : kf_gpu_generation(&setup->gpu);
    kf_text_add(out, "<th scope=col>%s<small>", kf_gpu_capability(&setup->gpu, capability));
    kf_html_add_text(out, name ? name : "");
    if (!setup->gpu.name[0] && setup->gpu.target.kind == KF_CODE_SASS && kf_is_jetson(setup->gpu.target.arch))
        kf_text_add(out, " Jetson");
    kf_text_add(out, "</small><small>");
    if (setup->driver.version[0])
        kf_html_add_text(out, setup->driver.version);
    else if (setup->driver.cuda)
        kf_text_add(out, "CUDA " KF_CUDA_FORMAT, KF_CUDA_PARTS(setup->driver.cuda));
    kf_text_add(out, "</small><small>");
    if (setup->hosts.count)
        kf_text_add_count(out, setup->hosts.count, "machine");
    kf_text_add(out, "</small>");
}

/* Of every type of GPU, the newest come first, since a screen has no room for all. */
static size_t setup_in(const kf_check_report *report, size_t column) {
    return report->overview || report->comparison ? report->survey->setups.count - 1 - column : column;
}

static void write_row(kf_text *out, const kf_check_report *report, size_t index) {
    const kf_survey *survey = report->survey;
    const kf_file *file = &survey->files.items[index];
    kf_text_add(out, "<tr><th scope=row title=\"");
    kf_html_add_text(out, file->path);
    kf_text_add(out, "\"><div>");
    kf_html_add_text(out, kf_file_name(file->path));
    kf_text_add(out, "<small>");
    if (file->package) {
        kf_html_add_text(out, file->package->label);
        kf_text_add(out, " ");
        kf_html_add_text(out, file->package->version);
    } else {
        kf_text folder = {0};
        kf_text_add_bytes(&folder, file->path, (size_t)(kf_file_name(file->path) - file->path));
        kf_html_add_text(out, kf_text_string(&folder));
        kf_text_free(&folder);
    }
    kf_text_add(out, "</small></div>");
    for (size_t column = 0; column < survey->setups.count; column++) {
        const size_t s = setup_in(report, column);
        const char *label = label_of(&file->rulings[s]);
        kf_text_add(out, "<td><a class=\"verdict %s\" href=#r%zu-%zu>%s</a>", label, index, s, label);
    }
    kf_text_add(out, "\n");
}

static void write_grid(kf_text *out, const kf_check_report *report, const kf_page_row *rows, size_t count) {
    const kf_survey *survey = report->survey;
    kf_text_add(out, "<h2>Files against GPUs</h2>\n<p><small>Choose a verdict to see its reason. Where no "
                     "driver is shown, "
                     "one that is new enough is assumed.</small></p>\n");
    write_legend(out);
    kf_text_add(out, "<div class=scroll><table id=grid><thead><tr><th scope=col>GPU");
    for (size_t s = 0; s < survey->setups.count; s++)
        write_column_head(out, &survey->setups.items[setup_in(report, s)]);
    kf_text_add(out, "\n<tr><th scope=row>all files");
    for (size_t s = 0; s < survey->setups.count; s++) {
        kf_text_add(out, "<td>");
        kf_html_add_badge(out, kf_verdict_name(kf_setup_verdict(report, setup_in(report, s))));
    }
    kf_text_add(out, "\n<tbody>\n");
    for (size_t i = 0; i < count; i++)
        write_row(out, report, (size_t)(rows[i].file - survey->files.items));
    kf_text_add(out, "</table></div>\n");
}

static void write_reason(kf_text *out, const kf_survey *survey, size_t index, size_t setup) {
    const kf_file *file = &survey->files.items[index];
    const kf_ruling *ruling = &file->rulings[setup];
    const kf_result *result = ruling->result;
    kf_text text = {0};
    kf_text_add(out, "<section class=reason id=r%zu-%zu><a href=#closed>Close</a><h3>", index, setup);
    kf_text_add_printable(&text, file->path);
    kf_text_add(&text, " on ");
    kf_text_add_setup(&text, &survey->setups.items[setup]);
    kf_text_add(&text, " ");
    kf_html_take_text(out, &text);
    kf_html_add_badge(out, kf_verdict_name(ruling->verdict));
    kf_text_add(out, "</h3>");
    if (result->verdict == KF_VERDICT_NATIVE) {
        kf_text_add(out, "<p>Machine code for this GPU loads");
        if (result->oldest_driver) {
            kf_text_add(out, ", with a driver from ");
            kf_text_add_driver_for(out, survey->setups.items[setup].gpu.target, result->oldest_driver);
            kf_text_add(out, " on");
        }
        kf_text_add(out, ".");
    } else if (result->verdict == KF_VERDICT_NONE && !result->reason) {
        kf_text_add(out, "<p>Its device code has no kernels.");
    }
    const char *advice;
    for (size_t i = 0; (advice = kf_ruling_advice(ruling, i).text); i++) {
        kf_text_add(out, "<p>");
        kf_html_add_text(out, advice);
    }
    kf_text_add(out, "</section>\n");
}

static void write_notes(kf_text *out, const kf_check_report *report) {
    const kf_survey *survey = report->survey;
    kf_text notes = {0};
    for (size_t i = 0; i < survey->files.count; i++) {
        if (!survey->files.items[i].error)
            continue;
        kf_text_add(&notes, "Could not read ");
        kf_text_add_printable(&notes, survey->files.items[i].path);
        kf_text_add(&notes, ": ");
        kf_write_note(&notes, (kf_style){0}, survey->files.items[i].error);
    }
    /* The summary of a fleet or a baseline has the others already. */
    if (!report->placement && !report->comparison) {
        if (report->preamble)
            kf_write_note(&notes, (kf_style){0}, report->preamble);
        kf_write_survey_notes(&notes, (kf_style){0}, survey);
    }
    const bool any = notes.size != 0;
    kf_text_add(out, "%s", any ? "<h2>Notes</h2>\n<pre id=notes>" : "");
    kf_html_take_text(out, &notes);
    kf_text_add(out, "%s", any ? "</pre>\n" : "");
}

/* The grid shows neither hosts nor losses, so the page then opens with the plain report. */
static void write_summary(kf_text *out, kf_check_report report) {
    kf_text summary = {0};
    report.style = (kf_style){0};
    report.modules = false;
    kf_report_write_text(&summary, &report);
    kf_text_add(out, "<pre id=summary>");
    kf_html_take_text(out, &summary);
    kf_text_add(out, "</pre>\n");
}

void kf_check_write_html(kf_text *out, const kf_check_report *report) {
    const kf_survey *survey = report->survey;
    size_t count;
    kf_pool scratch = {0};
    const kf_page_row *rows = kf_page_rows(&scratch, survey, &count);
    write_heading(out, report);
    if (report->comparison || report->placement || report->decision->size.limit)
        write_summary(out, *report);
    /* With dozens of setups the fixes would push the grid out of sight. */
    const bool grid_leads = report->overview || report->comparison;
    if (survey->setups.count && count && grid_leads)
        write_grid(out, report, rows, count);
    if (!report->comparison && (survey->setups.count || !report->decision->size.limit))
        kf_html_write_packages(out, report, rows, count);
    if (survey->setups.count && count && !grid_leads)
        write_grid(out, report, rows, count);
    kf_pool_free(&scratch);
    write_notes(out, report);
    kf_html_write_chart(out, survey);
    kf_html_add_footer(out);
    for (size_t i = 0; i < survey->files.count; i++)
        for (size_t s = 0; survey->files.items[i].results && s < survey->setups.count; s++)
            write_reason(out, survey, i, s);
    kf_text_add(out, "</html>\n");
}
