/* The web page of `inspect`: where the bytes go, and how that changed. */
#include "report/html.h"
#include "report/html_page.h"
#include "report/inspect.h"
#include "survey/templates.h"

#include <stdlib.h>

enum { ROWS_SHOWN = 25 };

static void add_size_cell(kf_text *out, uint64_t bytes) {
    kf_text_add(out, "<td>");
    kf_text_add_size(out, bytes);
}

static void start_row(kf_text *out, const char *name, const char *kind, uint64_t size, uint64_t largest) {
    kf_text_add(out, "<tr><th scope=row>");
    kf_html_add_text(out, name);
    kf_text_add(out, "<td>");
    kf_html_add_bar(out, kind, size, largest);
}

static void write_changes(kf_text *out, const kf_changes *changes, const char *kind, bool with_download) {
    const uint64_t largest =
        changes->list.count ? (uint64_t)llabs(kf_difference(changes->list.items[0]->bytes)) : 0;
    if (!largest)
        return;
    kf_text_add(out,
                "<h2>Change by %s</h2>\n<p><small>Orange grew, and blue shrank.</small></p>\n"
                "<table class=chart><thead><tr><th>%s<td><th>before<th>after<th>change%s<tbody>\n",
                kind, kind, with_download ? "<th>download" : "");
    for (size_t i = 0;
         i < KF_MIN(changes->list.count, ROWS_SHOWN) && kf_difference(changes->list.items[i]->bytes); i++) {
        const kf_change *change = changes->list.items[i];
        const int64_t difference = kf_difference(change->bytes);
        start_row(out, change->name, difference > 0 ? "portable" : "machine", (uint64_t)llabs(difference),
                  largest);
        add_size_cell(out, change->bytes[KF_BEFORE]);
        add_size_cell(out, change->bytes[KF_AFTER]);
        kf_text_add(out, "<td>");
        kf_text_add_difference(out, change->bytes, 0);
        if (with_download) {
            kf_text_add(out, "<td>");
            kf_text_add_difference(out, change->download_bytes, 0);
        }
        kf_text_add(out, "\n");
    }
    kf_text_add(out, "</table>\n");
}

static void write_templates(kf_text *out, const kf_file *file) {
    kf_pool scratch = {0};
    const kf_templates templates = kf_templates_of(&scratch, file);
    if (templates.count && templates.items[0]->code_bytes) {
        kf_text_add(out, "<h2>The largest templates of ");
        kf_html_add_text(out, file->path);
        kf_text_add(out, "</h2>\n<table class=chart><thead><tr><th>template<td><th>code<th>kernels<tbody>\n");
        for (size_t i = 0; i < KF_MIN(templates.count, ROWS_SHOWN); i++) {
            start_row(out, templates.items[i]->name, "machine", templates.items[i]->code_bytes,
                      templates.items[0]->code_bytes);
            add_size_cell(out, templates.items[i]->code_bytes);
            kf_text_add(out, "<td>%zu\n", templates.items[i]->kernels);
        }
        kf_text_add(out, "</table>\n");
    }
    kf_pool_free(&scratch);
}

void kf_inspect_write_html(kf_text *out, const kf_inspect_report *report, const char *subject) {
    const kf_growth *growth = report->growth;
    kf_html_start(out, subject, NULL);
    if (growth) {
        kf_text_add(out, "<p>");
        kf_growth_add_summary(out, growth);
        kf_text_add(out, "</p>\n");
        write_changes(out, &growth->targets, "target", growth->has_downloads);
        write_changes(out, &growth->files, "file", growth->has_downloads);
        write_changes(out, &growth->templates, "template", false);
    }
    kf_html_write_chart(out, report->survey);
    for (size_t i = 0; report->templates && i < report->survey->files.count; i++)
        write_templates(out, &report->survey->files.items[i]);
    kf_html_add_footer(out);
    kf_text_add(out, "</html>\n");
}
