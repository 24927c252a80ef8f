/* What a table's titles and cells say about its columns. */
#ifndef KF_FLEET_TITLES_H
#define KF_FLEET_TITLES_H

#include <kernfit/target.h>

typedef enum kf_column {
    /* A table has at most one of each of these. */
    KF_COLUMN_HOST,
    KF_COLUMN_NAME,
    KF_COLUMN_CAPABILITY,
    KF_COLUMN_DRIVER,
    KF_COLUMN_CUDA,
    KF_COLUMN_GRES,
    KF_COLUMN_FEATURES,
    KF_COLUMN_PROCESSOR,
    KF_SINGLE_COLUMNS,

    KF_COLUMN_NEXT_GPU = KF_SINGLE_COLUMNS, /* "GPU 2" */
    KF_COLUMN_ABOUT_GPU,                    /* "GPUs" or "GPU fitted", which may hold a model or a count */
    KF_COLUMN_ABOUT_DRIVER,                 /* "Installed driver" */
    KF_COLUMN_UNRELATED,                    /* "Room", where B200 is no GPU */
    KF_COLUMN_VERSION,                      /* "NVIDIA" or "Version", which may or may not be the driver's */
    KF_COLUMN_UNKNOWN,
} kf_column;

kf_column kf_column_of_title(const char *title);

/* Whether it is the title of a single column. The vaguer titles are also what hosts are called, such as gpu1.
 */
bool kf_is_usual_title(const char *title);

/* Whether a cell is a model, with a letter in its name, which `gpu` then becomes. */
bool kf_cell_is_model(const char *cell, kf_gpu *gpu);

/* Whether a cell is too like a GPU's name to be anything else, as "V100" and "GTX 9999" are and "A2" is not.
 */
bool kf_cell_seems_a_gpu(const char *cell);

/* The CUDA version of the driver in a cell; 0 when it holds none of NVIDIA's numbers. Without a title to go
 * by, 470.82.01 and 550.120 count, but not 470 or 300.00. */
int kf_driver_in_cell(const char *cell, bool has_title);

#endif
