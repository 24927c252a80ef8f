#include "report/rewrite.h"

#include "report/check.h"
#include "report/size_table.h"

#include <stdlib.h>

enum { ROWS_SHOWN = 15, REMARKS_SHOWN = 10, SETUPS_SHOWN = 4 };

typedef struct row {
    const char *name;
    uint64_t before, after, ptx_bytes;
} row;

typedef KF_ARRAY(row) rows;

static row row_of(const char *name, const kf_change *change) {
    return (row){name, change->bytes_before, change->bytes_after - change->hole_bytes,
                 change->sums.ptx_bytes};
}

static void add_to(row *sum, row more) {
    *sum =
        (row){more.name, sum->before + more.before, sum->after + more.after, sum->ptx_bytes + more.ptx_bytes};
}

static bool add_to_package(rows *packages, row more) {
    for (size_t i = 0; i < packages->count; i++)
        if (strcmp(packages->items[i].name, more.name) == 0) {
            add_to(&packages->items[i], more);
            return true;
        }
    return KF_PUSH(*packages, more);
}

static uint64_t difference(const row *each) {
    return KF_MAX(each->before, each->after) - KF_MIN(each->before, each->after);
}

static int compare_rows(const void *left, const void *right) {
    const uint64_t a = difference(left) + ((const row *)left)->ptx_bytes;
    const uint64_t b = difference(right) + ((const row *)right)->ptx_bytes;
    return a != b ? (a < b) - (a > b) : strcmp(((const row *)left)->name, ((const row *)right)->name);
}

static void write_rows(kf_text *out, const kf_rewrite_summary *summary, const char *heading, rows *table) {
    if (!table->items)
        return;
    const bool has_sizes = !summary->repairs || !summary->options->dry_run;
    qsort(table->items, table->count, sizeof(row), compare_rows);
    kf_text_add(out, "\n");
    if (has_sizes)
        kf_text_add(out, " %12s %12s", "before", "after");
    kf_text_add(out, summary->repairs ? " %12s  %s\n" : " %5s  %s\n", summary->repairs ? "PTX" : "saved",
                heading);
    const size_t shown = summary->verbose ? table->count : KF_MIN(table->count, ROWS_SHOWN);
    for (const row *each = table->items; each < table->items + shown; each++) {
        if (has_sizes) {
            kf_text_add_size_column(out, each->before);
            kf_text_add_size_column(out, each->after);
        }
        if (summary->repairs)
            kf_text_add_size_column(out, each->ptx_bytes);
        else
            kf_text_add_share_column(out, each->before - KF_MIN(each->before, each->after), each->before);
        kf_text_add(out, "  ");
        kf_text_add_printable(out, each->name);
        kf_text_add(out, "\n");
    }
    if (shown < table->count)
        kf_text_add(out, "  and %zu more; --verbose lists all.\n", table->count - shown);
}

static void write_headline(kf_text *out, const kf_rewrite_summary *summary, size_t changed, row total,
                           kf_change_sums sums) {
    const kf_setups *setups = &summary->options->setups;
    const bool is_dry = summary->options->dry_run;
    if (changed) {
        kf_text_add(out, "%s ",
                    summary->repairs ? (is_dry ? "Would repair" : "Repaired")
                                     : (is_dry ? "Would slim" : "Slimmed"));
        kf_text_add_count(out, changed, "file");
    } else {
        kf_text_add(out, "Nothing was changed");
    }
    kf_text_add(out, " for ");
    for (size_t i = 0; setups->count <= SETUPS_SHOWN && i < setups->count; i++) {
        kf_text_add(out, "%s", kf_list_separator(i, setups->count));
        kf_text_add_setup(out, &setups->items[i]);
    }
    if (setups->count > SETUPS_SHOWN)
        kf_text_add(out, "%zu pairs of GPU and driver", setups->count);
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

static void write_remark(kf_text *out, kf_style style, const kf_change *archive, const kf_change *change,
                         const char *label, const kf_text *remark) {
    kf_text line = {0};
    if (archive) {
        kf_text_add_printable(&line, archive->path);
        kf_text_add(&line, "/");
    }
    kf_text_add_printable(&line, change->path);
    kf_text_add(&line, ": %s", label);
    kf_text_add_printable(&line, kf_text_string(remark));
    out->failed |= line.failed;
    kf_text_add_paragraph(out, style, 0, kf_text_string(&line));
    kf_text_free(&line);
}

static void write_remarks(kf_text *out, const kf_rewrite_summary *summary, const kf_change *archive,
                          const kf_change *change, size_t *count) {
    const bool has_reason = change->reason.size && change->fate != KF_FATE_FAILED;
    if ((has_reason || change->warning.size) && (++*count <= REMARKS_SHOWN || summary->verbose)) {
        kf_text_add(out, "%s", *count == 1 ? "\n" : "");
        if (has_reason)
            write_remark(out, summary->style, archive, change, "left unchanged: ", &change->reason);
        if (change->warning.size)
            write_remark(out, summary->style, archive, change, "warning: ", &change->warning);
    }
    for (size_t i = 0; i < change->members.count; i++)
        write_remarks(out, summary, change, &change->members.items[i], count);
}

static bool is_changed(const kf_change *change) {
    return change->fate == KF_FATE_REWRITTEN || change->fate == KF_FATE_REMOVED;
}

static void write_closing(kf_text *out, const kf_rewrite_summary *summary, uint64_t deep_bytes) {
    const kf_rewrite_report *report = summary->report;
    size_t remarks = 0;
    for (size_t i = 0; i < report->files.count; i++)
        write_remarks(out, summary, NULL, &report->files.items[i], &remarks);
    if (remarks > REMARKS_SHOWN && !summary->verbose)
        kf_text_add(out, "And %zu more; --verbose lists all.\n", remarks - REMARKS_SHOWN);
    kf_text_add(out, "%s", report->notes.count || deep_bytes ? "\n" : "");
    if (deep_bytes) {
        kf_text_add(out, "With --deep, at least ");
        kf_text_add_size(out, deep_bytes);
        kf_text_add(out, " more would go, from data sections and loose code files.\n");
    }
    for (size_t i = 0; i < report->notes.count; i++)
        kf_text_add_paragraph(out, summary->style, 0, report->notes.items[i]);
}

void kf_rewrite_write_text(kf_text *out, const kf_rewrite_summary *summary) {
    const kf_rewrite_report *report = summary->report;
    rows packages = {0};
    rows files = {0};
    rows members = {0};
    row total = {0};
    kf_change_sums sums = {0};
    for (size_t i = 0; i < report->files.count; i++) {
        const kf_change *change = &report->files.items[i];
        sums.deep_bytes += change->sums.deep_bytes;
        if (!is_changed(change))
            continue;
        sums.ptx_bytes += change->sums.ptx_bytes;
        sums.modules += change->sums.modules;
        add_to(&total, row_of(change->path, change));
        out->failed |= !KF_PUSH(files, row_of(change->path, change));
        out->failed |= change->package && !add_to_package(&packages, row_of(change->package, change));
        for (const kf_change *each = change->members.items;
             each && each < change->members.items + change->members.count; each++)
            out->failed |= is_changed(each) && !KF_PUSH(members, row_of(each->path, each));
    }
    write_headline(out, summary, files.count, total, sums);
    if (files.count > 1) {
        write_rows(out, summary, "package", &packages);
        write_rows(out, summary, "file", &files);
    }
    write_rows(out, summary, "member, unpacked", &members);
    write_closing(out, summary, sums.deep_bytes);
    free(packages.items);
    free(files.items);
    free(members.items);
}
