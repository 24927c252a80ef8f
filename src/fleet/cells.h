/* One row of CSV, split into cells. */
#ifndef KF_FLEET_CELLS_H
#define KF_FLEET_CELLS_H

#include "base/array.h"
#include "base/text.h"

/* All zeros is an empty row. One can be used for row after row. */
typedef struct kf_cells {
    kf_text text;
    KF_ARRAY(size_t) starts; /* in `text` */
    size_t filled;           /* how many are not empty */
    size_t width;            /* up to the last of those */
    const char *end;         /* of the row, which is past its line if a quoted cell has line breaks */
    bool unclosed;           /* a quote has no partner */
} kf_cells;

/* A space as the separator stands for any number of them. */
void kf_cells_split(kf_cells *cells, const char *row, char separator);

/* Without quotes and the spaces around it. Empty past the last. */
const char *kf_cell(const kf_cells *cells, size_t column);

void kf_cells_free(kf_cells *cells);

#endif
