/* GPUs in rows, as nvidia-smi, sinfo or a spreadsheet writes them. */
#ifndef KF_FLEET_TABLE_H
#define KF_FLEET_TABLE_H

#include "fleet/cells.h"
#include "fleet/gather.h"
#include "fleet/titles.h"

/* All zeros before its first line. */
typedef struct kf_table {
    char separator;
    size_t columns[KF_SINGLE_COLUMNS]; /* SIZE_MAX for one that it lacks */
    size_t width;
    kf_cells titles;           /* empty when it has no header */
    KF_ARRAY(kf_column) kinds; /* of each title */
    kf_cells cells;            /* of the latest line */
    size_t host_width;         /* that sinfo padded the list of nodes to; 0 when it did not */
    char machine[320];         /* the host and driver of the latest row */
    size_t machine_gpus;       /* in the rows up to that one that have them too */
} kf_table;

typedef enum kf_line_kind { KF_LINE_EMPTY, KF_LINE_HEADER, KF_LINE_ROW, KF_LINE_OTHER } kf_line_kind;

/* Takes the line as a header or a row, if it is one. */
kf_status kf_table_read(kf_table *table, kf_gatherer *gatherer, kf_origin origin, const char *line,
                        kf_line_kind *kind);

/* Whether a line amid other text is a header of several titles, or a row that needs none. */
bool kf_table_would_start(kf_table *table, const char *line);

/* Whether a line that is no row has a GPU in one of its cells, and so may be a machine. */
bool kf_table_finds_gpu(kf_table *table, const char *line);

/* Gathers the cells of the latest line. */
kf_status kf_table_gather_row(kf_table *table, kf_gatherer *gatherer, kf_origin origin);

void kf_table_free(kf_table *table);

#endif
