#include "report/html.h"
#include "report/inspect.h"

#include <stdlib.h>

static void write_bar(kf_text *out, const kf_target_total *total, uint64_t largest, bool with_download) {
    char name[KF_TARGET_NAME_SIZE];
    const bool machine_code = total->target.kind == KF_CODE_SASS || total->target.kind == KF_CODE_AMD;
    kf_text_add(out, "<tr><th scope=row>%s<td>", kf_target_name(total->target, name));
    kf_html_add_bar(out, machine_code ? "machine" : "portable", total->stored_bytes, largest);
    kf_text_add(out, "<td>");
    kf_text_add_size(out, total->stored_bytes);
    kf_text_add(out, "<td>");
    kf_text_add_size(out, total->bytes);
    if (with_download) {
        kf_text_add(out, "<td>");
        kf_text_add_size(out, total->download_bytes);
    }
    kf_text_add(out, "<td>%zu\n", total->images);
}

void kf_html_write_chart(kf_text *out, const kf_survey *survey) {
    kf_target_set totals = {0};
    for (size_t i = 0; i < survey->files.count; i++)
        for (size_t t = 0; t < survey->files.items[i].targets.count; t++)
            kf_target_set_add(&totals, survey->files.items[i].targets.items[t]);
    uint64_t largest = 0;
    for (size_t t = 0; t < totals.count; t++)
        largest = KF_MAX(largest, totals.items[t].stored_bytes);
    const bool with_download = kf_download_differs(&totals);
    if (largest) {
        kf_text_add(
            out,
            "<h2>Bytes by target</h2>\n<p><small>As stored in all the files. Blue is machine code; orange is "
            "PTX and other code that has yet to be compiled.</small></p>\n<table id=chart "
            "class=chart><thead><tr>"
            "<th>target<td><th>stored<th>decompressed%s<th>images<tbody>\n",
            with_download ? "<th>download" : "");
        for (size_t t = 0; t < totals.count; t++)
            write_bar(out, &totals.items[t], largest, with_download);
        kf_text_add(out, "</table>\n");
    }
    free(totals.items);
}
