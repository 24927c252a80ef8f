#include "report/rewrite_rows.h"

#include <stdlib.h>
#include <string.h>

static kf_size_row row_of(const char *name, const kf_change *change) {
    return (kf_size_row){name, change->bytes_before, change->bytes_after - change->hole_bytes,
                         change->sums.ptx_bytes};
}

static void add_to(kf_size_row *sum, kf_size_row more) {
    *sum = (kf_size_row){more.name, sum->before + more.before, sum->after + more.after,
                         sum->ptx_bytes + more.ptx_bytes};
}

static void add_to_package(kf_pool *pool, kf_size_rows *packages, kf_size_row more) {
    for (size_t i = 0; i < packages->count; i++)
        if (strcmp(packages->items[i].name, more.name) == 0) {
            add_to(&packages->items[i], more);
            return;
        }
    KF_APPEND(pool, *packages, more);
}

static uint64_t difference(const kf_size_row *each) {
    return KF_MAX(each->before, each->after) - KF_MIN(each->before, each->after);
}

static int compare_rows(const void *left, const void *right) {
    const uint64_t a = difference(left) + ((const kf_size_row *)left)->ptx_bytes;
    const uint64_t b = difference(right) + ((const kf_size_row *)right)->ptx_bytes;
    return a != b ? (a < b) - (a > b)
                  : strcmp(((const kf_size_row *)left)->name, ((const kf_size_row *)right)->name);
}

static bool is_changed(const kf_change *change) {
    return change->fate == KF_FATE_REWRITTEN || change->fate == KF_FATE_REMOVED;
}

static void count_if_removed(kf_rewrite_rows *rows, const kf_change *change) {
    if (change->fate == KF_FATE_REMOVED) {
        rows->removed_count++;
        rows->removed_bytes += change->bytes_before;
    }
}

static void sort(kf_size_rows *rows) {
    if (rows->count)
        qsort(rows->items, rows->count, sizeof *rows->items, compare_rows);
}

kf_rewrite_rows kf_rewrite_rows_of(const kf_rewrite_report *report) {
    kf_rewrite_rows rows = {0};
    for (size_t i = 0; i < report->files.count; i++) {
        const kf_change *change = &report->files.items[i];
        rows.sums.deep_bytes += change->sums.deep_bytes;
        if (!is_changed(change))
            continue;
        rows.sums.ptx_bytes += change->sums.ptx_bytes;
        rows.sums.modules += change->sums.modules;
        add_to(&rows.total, row_of(change->path, change));
        KF_APPEND(&rows.pool, rows.files, row_of(change->path, change));
        count_if_removed(&rows, change);
        if (change->package)
            add_to_package(&rows.pool, &rows.packages, row_of(change->package, change));
        for (size_t m = 0; m < change->members.count; m++) {
            const kf_change *member = &change->members.items[m];
            if (is_changed(member))
                KF_APPEND(&rows.pool, rows.members, row_of(member->path, member));
            count_if_removed(&rows, member);
        }
    }
    sort(&rows.packages);
    sort(&rows.files);
    sort(&rows.members);
    return rows;
}

void kf_rewrite_rows_free(kf_rewrite_rows *rows) {
    kf_pool_free(&rows->pool);
}
