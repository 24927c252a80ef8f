#include "report/rewrite.h"

#include "report/check.h"
#include "report/style.h"

#include <string.h>

enum { ROWS_SHOWN = 8, SETUPS_SHOWN = 4 };

/* The last components of a path, as few as tell it from the other rows that are shown. */
static const char *short_name(const kf_size_rows *table, size_t shown, const char *path) {
    const char *name = kf_file_name(path);
    for (size_t i = 0; i < shown; i++) {
        const char *other = table->items[i].name;
        while (other != path && name > path && strlen(other) >= strlen(name) &&
               strcmp(other + strlen(other) - strlen(name), name) == 0)
            for (name--; name > path && name[-1] != '/';)
                name--;
    }
    return name;
}

static void write_rows(kf_text *out, const kf_rewrite_summary *summary, const char *heading,
                       const kf_size_rows *table) {
    if (!table->items)
        return;
    const bool has_sizes = !summary->repairs || !summary->options->dry_run;
    kf_text_add(out, "\n");
    if (has_sizes)
        kf_text_add(out, " %12s %12s", "before", "after");
    kf_text_add(out, summary->repairs ? " %12s  %s\n" : " %5s  %s\n", summary->repairs ? "PTX" : "saved",
                heading);
    const size_t shown = summary->verbose ? table->count : KF_MIN(table->count, ROWS_SHOWN);
    for (const kf_size_row *each = table->items; each < table->items + shown; each++) {
        if (has_sizes) {
            kf_text_add_size_column(out, each->before);
            kf_text_add_size_column(out, each->after);
        }
        if (summary->repairs)
            kf_text_add_size_column(out, each->ptx_bytes);
        else
            kf_text_add_share_column(out, each->before - KF_MIN(each->before, each->after), each->before);
        kf_text_add(out, "  ");
        kf_text_add_printable(out, summary->verbose ? each->name : short_name(table, shown, each->name));
        kf_text_add(out, "\n");
    }
    if (shown < table->count)
        kf_text_add(out, "  and %zu more; --verbose lists all.\n", table->count - shown);
}

static void write_gpus(kf_text *out, const kf_rewrite_options *options) {
    const kf_setups *setups = &options->setups;
    const size_t target_count = options->targets.targets.count;
    char name[KF_TARGET_NAME_SIZE];
    bool has_driver = false;
    for (size_t i = 0; i < setups->count; i++)
        has_driver |= setups->items[i].driver.cuda != 0;
    if (options->keeps_all)
        kf_text_add(out, "all GPUs");
    else if (target_count)
        for (size_t i = 0; i < target_count; i++)
            kf_text_add(out, "%s%s", kf_list_separator(i, target_count),
                        kf_target_name(options->targets.targets.items[i], name));
    else if (setups->count > SETUPS_SHOWN)
        kf_text_add(out, has_driver ? "%zu pairs of GPU and driver" : "%zu GPUs", setups->count);
    else
        for (size_t i = 0; i < setups->count; i++) {
            kf_text_add(out, "%s", kf_list_separator(i, setups->count));
            kf_text_add_setup(out, &setups->items[i]);
        }
}

static void write_headline(kf_text *out, const kf_rewrite_summary *summary, size_t changed, kf_size_row total,
                           kf_change_sums sums) {
    const bool is_dry = summary->options->dry_run;
    if (changed) {
        kf_text_add(out, "%s ",
                    summary->repairs ? (is_dry ? "Would repair" : "Repaired")
                                     : (is_dry ? "Would slim" : "Slimmed"));
        kf_text_add_count(out, changed, summary->report->files.items[0].image ? "image" : "file");
    } else {
        kf_text_add(out, "Nothing was changed");
    }
    kf_text_add(out, " for ");
    write_gpus(out, summary->options);
    if (changed && summary->repairs && sums.modules) {
        kf_text_add(out, ", by compiling ");
        kf_text_add_size(out, sums.ptx_bytes);
        kf_text_add(out, " of PTX in ");
        kf_text_add_count(out, (size_t)sums.modules, "module");
    } else if (changed && !summary->repairs) {
        kf_text_add(out, ", from ");
        kf_text_add_size(out, total.before);
        kf_text_add(out, " to ");
        kf_text_add_size(out, total.after);
    }
    kf_text_add(out, ".\n");
}

static void write_closing(kf_text *out, const kf_rewrite_summary *summary, const kf_rewrite_rows *rows) {
    const uint64_t deep_bytes = rows->sums.deep_bytes;
    const kf_rewrite_report *report = summary->report;
    if (report->files.items && report->files.items[0].image)
        kf_rewrite_write_second_copies(out, summary, report->files.items[0].image);
    kf_rewrite_write_remarks(out, summary);
    kf_text_add(out, "%s", report->notes.count || deep_bytes || rows->removed_count ? "\n" : "");
    if (rows->removed_count) {
        kf_text_add(out, summary->options->dry_run ? "Would remove " : "Removed ");
        kf_text_add_count(out, rows->removed_count, "loose code file");
        kf_text_add(out, " for other GPUs, with ");
        kf_text_add_size(out, rows->removed_bytes);
        kf_text_add(out, ".\n");
    }
    if (deep_bytes) {
        kf_text_add(out, "With --deep, at least ");
        kf_text_add_size(out, deep_bytes);
        kf_text_add(out, " more would go, from data sections and loose code files.\n");
    }
    for (size_t i = 0; i < report->notes.count; i++)
        kf_text_add_paragraph(out, summary->style, 0, report->notes.items[i]);
}

void kf_rewrite_write_outline(kf_text *out, const kf_rewrite_summary *summary, const kf_rewrite_rows *rows) {
    write_headline(out, summary, rows->files.count, rows->total, rows->sums);
    write_closing(out, summary, rows);
}

void kf_rewrite_write_text(kf_text *out, const kf_rewrite_summary *summary) {
    kf_rewrite_rows rows = kf_rewrite_rows_of(summary->report);
    write_headline(out, summary, rows.files.count, rows.total, rows.sums);
    if (rows.files.count > 1) {
        write_rows(out, summary, "package", &rows.packages);
        write_rows(out, summary, "file", &rows.files);
    }
    const kf_change *first = summary->report->files.items;
    const bool has_image = first && first->image && !(summary->repairs && summary->options->dry_run);
    if (has_image && rows.files.count)
        kf_rewrite_write_image_sizes(out, first);
    write_rows(out, summary, "member, unpacked", &rows.members);
    if (has_image && !summary->repairs)
        kf_rewrite_write_image_remains(out, summary, first->image);
    write_closing(out, summary, &rows);
    kf_rewrite_rows_free(&rows);
}
