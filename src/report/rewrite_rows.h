/* The changes of `slim` or `repair`, added up for a report. */
#ifndef KF_REPORT_REWRITE_ROWS_H
#define KF_REPORT_REWRITE_ROWS_H

#include "rewrite/rewrite.h"

typedef struct kf_size_row {
    const char *name;
    uint64_t before, after, ptx_bytes;
} kf_size_row;

typedef KF_ARRAY(kf_size_row) kf_size_rows;

typedef struct kf_rewrite_rows {
    kf_size_rows packages, files, members; /* each with the largest change first */
    kf_size_row total;
    kf_change_sums sums;
    uint64_t removed_bytes; /* of loose code files, on disk and in wheels */
    size_t removed_count;
    kf_pool pool;
} kf_rewrite_rows;

kf_rewrite_rows kf_rewrite_rows_of(const kf_rewrite_report *report);
void kf_rewrite_rows_free(kf_rewrite_rows *rows);

#endif
