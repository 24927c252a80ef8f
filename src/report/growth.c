/* The report of `inspect --baseline`, as text and as JSON. */
#include "report/inspect.h"

#include "report/survey.h"

#include <stdlib.h>

enum { TARGETS_SHOWN = 8, OTHERS_SHOWN = 5, LONGEST_NAME = 70 };

void kf_text_add_difference(kf_text *out, const uint64_t bytes[2], int columns) {
    kf_text size = {0};
    kf_text_add(&size, "%s", kf_difference(bytes) < 0 ? "-" : "+");
    kf_text_add_size(&size, (uint64_t)llabs(kf_difference(bytes)));
    kf_text_add(out, "%*s", columns, kf_difference(bytes) ? kf_text_string(&size) : "0");
    kf_text_free(&size);
}

static void add_course(kf_text *out, const char *what, const uint64_t bytes[2]) {
    const int64_t difference = kf_difference(bytes);
    kf_text_add(out, "%s %s", what, difference > 0 ? "grew by " : difference ? "shrank by " : "is still ");
    if (difference) {
        kf_text_add_size(out, (uint64_t)llabs(difference));
        kf_text_add(out, ", from ");
        kf_text_add_size(out, bytes[KF_BEFORE]);
        kf_text_add(out, " to ");
    }
    kf_text_add_size(out, bytes[KF_AFTER]);
    kf_text_add(out, ".");
}

void kf_growth_add_summary(kf_text *out, const kf_growth *growth) {
    if (growth->has_downloads) {
        add_course(out, "The download", growth->downloads.bytes);
        if (kf_difference(growth->downloads.bytes)) {
            kf_text_add(out, " Device code accounts for about ");
            kf_text_add_difference(out, growth->device_code.download_bytes, 0);
            kf_text_add(out, ".");
        }
        kf_text_add(out, "\n");
    }
    add_course(out, "The stored device code", growth->device_code.bytes);
    kf_text_add(out, "\n");
}

/* A path's end tells it from others. */
static void add_name(kf_text *out, const char *name, bool whole) {
    const char *end = name + strlen(name);
    const char *shown = whole || end - name <= LONGEST_NAME ? NULL : strchr(end - LONGEST_NAME, '/');
    kf_text_add(out, "  %s", shown ? "..." : "");
    kf_text_add_printable(out, shown ? shown : name);
    kf_text_add(out, "\n");
}

static void write_changes(kf_text *out, const kf_inspect_report *report, const kf_changes *changes,
                          const char *heading, size_t most) {
    const bool of_templates = changes == &report->growth->templates;
    const bool with_download = report->growth->has_downloads && !of_templates;
    size_t changed = 0;
    while (changed < changes->list.count && kf_difference(changes->list.items[changed]->bytes))
        changed++;
    const size_t shown = report->verbose ? changed : KF_MIN(changed, most);
    if (changed)
        kf_text_add(out, "\n %12s %12s %12s %16s  %s\n", "before", "after", "change",
                    with_download  ? "download"
                    : of_templates ? "kernels"
                                   : "images",
                    heading);
    for (size_t i = 0; i < shown; i++) {
        const kf_change *change = changes->list.items[i];
        kf_text_add_size_column(out, change->bytes[KF_BEFORE]);
        kf_text_add_size_column(out, change->bytes[KF_AFTER]);
        kf_text_add_difference(out, change->bytes, 13);
        if (with_download)
            kf_text_add_difference(out, change->download_bytes, 17);
        else
            kf_text_add(out, " %6zu to %6zu", change->count[KF_BEFORE], change->count[KF_AFTER]);
        add_name(out, change->name, report->verbose);
    }
    if (changed > shown)
        kf_text_add(out, "  and %zu smaller changes; --verbose lists them.\n", changed - shown);
}

void kf_growth_write_text(kf_text *out, const kf_inspect_report *report) {
    const kf_growth *growth = report->growth;
    kf_growth_add_summary(out, growth);
    write_changes(out, report, &growth->targets, "target", TARGETS_SHOWN);
    write_changes(out, report, &growth->files, "file", OTHERS_SHOWN);
    write_changes(out, report, &growth->templates, "template, before compression", OTHERS_SHOWN);
    if (!growth->has_kernels && kf_difference(growth->device_code.bytes))
        kf_text_add(out, "\nTo compare kernel templates too, make the baseline with --templates.\n");
    kf_write_survey_notes(out, report->style, report->survey);
}

static json_t *sides_json(const uint64_t sides[2], bool is_known) {
    return is_known ? json_pack("{sI sI}", "before", (json_int_t)sides[KF_BEFORE], "after",
                                (json_int_t)sides[KF_AFTER])
                    : json_null();
}

static json_t *changes_json(const kf_changes *changes, bool with_download) {
    json_t *list = json_array();
    for (size_t i = 0; i < changes->list.count; i++) {
        const kf_change *change = changes->list.items[i];
        const uint64_t count[] = {change->count[KF_BEFORE], change->count[KF_AFTER]};
        kf_json_append(list, json_pack("{so so so so}", "name", kf_json_text(change->name), "bytes",
                                       sides_json(change->bytes, true), "download",
                                       sides_json(change->download_bytes, with_download), "count",
                                       sides_json(count, true)));
    }
    return list;
}

json_t *kf_growth_json(const kf_growth *growth) {
    return json_pack("{so so so so so so}", "baseline", kf_json_text(growth->baseline), "download",
                     sides_json(growth->downloads.bytes, growth->has_downloads), "stored",
                     sides_json(growth->device_code.bytes, true), "targets",
                     changes_json(&growth->targets, growth->has_downloads), "files",
                     changes_json(&growth->files, growth->has_downloads), "templates",
                     growth->has_kernels ? changes_json(&growth->templates, false) : json_null());
}
