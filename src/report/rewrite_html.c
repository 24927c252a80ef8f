/* slim's page: where the bytes are, and how many of them would go. */
#include "report/rewrite.h"

#include "report/html_page.h"
#include "report/rewrite_rows.h"
#include "support/names.h"

static void write_chart(kf_text *out, const char *heading, const kf_size_rows *rows) {
    uint64_t largest = 0;
    for (size_t i = 0; i < rows->count; i++)
        largest = KF_MAX(largest, rows->items[i].before);
    if (!largest)
        return;
    kf_text_add(
        out, "<h2>By %s</h2>\n<table class=chart><thead><tr><th>%s<td><th>before<th>after<th>saved<tbody>\n",
        heading, heading);
    for (const kf_size_row *row = rows->items; row < rows->items + rows->count; row++) {
        const uint64_t kept = KF_MIN(row->before, row->after);
        kf_text_add(out, "<tr><th scope=row title=\"");
        kf_html_add_text(out, row->name);
        kf_text_add(out, "\">");
        kf_html_add_text(out, kf_file_name(row->name));
        kf_text_add(out, "<td><div class=stack>");
        kf_html_add_bar(out, "kept", kept, largest);
        kf_html_add_bar(out, "dropped", row->before - kept, largest);
        kf_text_add(out, "</div>");
        const uint64_t sizes[] = {row->before, row->after, row->before - kept};
        for (size_t i = 0; i < KF_COUNT(sizes); i++) {
            kf_text_add(out, "<td>");
            kf_text_add_size(out, sizes[i]);
        }
        kf_text_add(out, "\n");
    }
    kf_text_add(out, "</table>\n");
}

void kf_rewrite_write_html(kf_text *out, const kf_rewrite_summary *summary) {
    kf_rewrite_rows rows = kf_rewrite_rows_of(summary->report);
    kf_rewrite_summary plain = *summary;
    plain.style = (kf_style){0};
    plain.verbose = true;
    kf_text text = {0};
    kf_rewrite_write_outline(&text, &plain, &rows);
    kf_html_start(out, summary->options->paths.items[0], NULL);
    kf_text_add(out, "<pre id=summary>");
    kf_html_take_text(out, &text);
    kf_text_add(out, "</pre>\n<p><small>Blue stays, and orange goes.</small></p>\n");
    write_chart(out, "package", &rows.packages);
    write_chart(out, "file", &rows.files);
    write_chart(out, "member", &rows.members);
    kf_html_add_footer(out);
    kf_rewrite_rows_free(&rows);
}
