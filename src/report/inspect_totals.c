#include "report/inspect.h"

#include "report/json.h"
#include "report/style.h"

#include <stdlib.h>

enum { LARGEST_ROWS = 15 };

static kf_target_total sum_of(const kf_target_set *targets) {
    kf_target_total sum = {0};
    for (size_t i = 0; i < targets->count; i++) {
        sum.images += targets->items[i].images;
        sum.stored_bytes += targets->items[i].stored_bytes;
        sum.bytes += targets->items[i].bytes;
        sum.download_bytes += targets->items[i].download_bytes;
    }
    return sum;
}

bool kf_download_differs(const kf_target_set *targets) {
    const kf_target_total sum = sum_of(targets);
    return sum.download_bytes && sum.download_bytes != sum.stored_bytes;
}

static void write_target_row(kf_text *out, const char *name, kf_target_total row, uint64_t whole,
                             bool with_download) {
    kf_text_add(out, "  %-22s %7zu", name, row.images);
    kf_text_add_size_column(out, row.stored_bytes);
    kf_text_add_size_column(out, row.bytes);
    kf_text_add_share_column(out, row.stored_bytes, whole);
    if (with_download)
        kf_text_add_size_column(out, row.download_bytes);
    kf_text_add(out, "\n");
}

void kf_write_target_table(kf_text *out, const kf_target_set *targets) {
    const kf_target_total sum = sum_of(targets);
    const bool with_download = kf_download_differs(targets);
    kf_text_add(out, "  %-22s %7s %12s %12s %5s%s\n", "target", "images", "stored", "decompressed", "share",
                with_download ? "     download" : "");
    for (size_t i = 0; i < targets->count; i++) {
        char name[KF_TARGET_NAME_SIZE];
        write_target_row(out, kf_target_name(targets->items[i].target, name), targets->items[i],
                         sum.stored_bytes, with_download);
    }
    if (targets->count > 1)
        write_target_row(out, "total", sum, sum.stored_bytes, with_download);
}

typedef struct row {
    const char *name;
    uint64_t bytes;
} row;

typedef KF_ARRAY(row) rows;

typedef struct totals {
    kf_pool pool;
    kf_target_set targets;
    rows packages, files; /* the largest first; only those with device code */
} totals;

static int compare_rows(const void *left, const void *right) {
    const row *a = left;
    const row *b = right;
    return a->bytes != b->bytes ? (a->bytes < b->bytes) - (a->bytes > b->bytes) : strcmp(a->name, b->name);
}

static void add_to_package(kf_pool *pool, rows *packages, row more) {
    for (size_t i = packages->count; i--;)
        if (strcmp(packages->items[i].name, more.name) == 0) {
            packages->items[i].bytes += more.bytes;
            return;
        }
    KF_APPEND(pool, *packages, more);
}

static void add_up(const kf_survey *survey, totals *sums) {
    for (size_t i = 0; i < survey->files.count; i++) {
        const kf_file *file = &survey->files.items[i];
        if (file->error)
            continue;
        const uint64_t bytes = sum_of(&file->targets).stored_bytes;
        KF_APPEND(&sums->pool, sums->files, (row){file->path, bytes});
        if (file->package)
            add_to_package(&sums->pool, &sums->packages, (row){file->package->label, bytes});
        for (size_t t = 0; t < file->targets.count; t++)
            kf_target_set_add(&sums->targets, file->targets.items[t]);
    }
    if (sums->files.items)
        qsort(sums->files.items, sums->files.count, sizeof(row), compare_rows);
    if (sums->packages.items)
        qsort(sums->packages.items, sums->packages.count, sizeof(row), compare_rows);
}

static void free_totals(totals *sums) {
    free(sums->targets.items);
    kf_pool_free(&sums->pool);
}

static void write_rows(kf_text *out, const char *kind, const rows *table, uint64_t whole,
                       const char *how_to_see_all) {
    if (!table->items)
        return;
    kf_text_add(out, "\nStored device code, by %s:\n", kind);
    for (size_t i = 0; i < KF_MIN(table->count, LARGEST_ROWS); i++) {
        kf_text_add_size_column(out, table->items[i].bytes);
        kf_text_add_share_column(out, table->items[i].bytes, whole);
        kf_text_add(out, "  ");
        kf_text_add_printable(out, table->items[i].name);
        kf_text_add(out, "\n");
    }
    if (table->count > LARGEST_ROWS)
        kf_text_add(out, "  and %zu smaller ones; %s.\n", table->count - LARGEST_ROWS, how_to_see_all);
}

void kf_write_inspect_totals(kf_text *out, const kf_survey *survey) {
    totals sums = {0};
    add_up(survey, &sums);
    const uint64_t whole = sum_of(&sums.targets).stored_bytes;
    kf_text_add(out, "%zu of %zu files have device code.\n", sums.files.count, survey->files_seen);
    kf_write_target_table(out, &sums.targets);
    write_rows(out, "package", &sums.packages, whole, "--json lists all");
    write_rows(out, "file", &sums.files, whole, "--verbose describes each");
    free_totals(&sums);
}

json_t *kf_inspect_totals_json(const kf_survey *survey) {
    totals sums = {0};
    add_up(survey, &sums);
    const kf_target_total sum = sum_of(&sums.targets);
    json_t *root =
        json_pack("{sI sI sI s{} s[]}", "images", (json_int_t)sum.images, "stored",
                  (json_int_t)sum.stored_bytes, "decompressed", (json_int_t)sum.bytes, "targets", "packages");
    for (size_t i = 0; i < sums.targets.count; i++) {
        char name[KF_TARGET_NAME_SIZE];
        kf_json_set(json_object_get(root, "targets"), kf_target_name(sums.targets.items[i].target, name),
                    json_integer((json_int_t)sums.targets.items[i].stored_bytes));
    }
    for (size_t i = 0; i < sums.packages.count; i++)
        kf_json_append(json_object_get(root, "packages"),
                       json_pack("{so sI}", "name", kf_json_text(sums.packages.items[i].name), "stored",
                                 (json_int_t)sums.packages.items[i].bytes));
    free_totals(&sums);
    return root;
}
