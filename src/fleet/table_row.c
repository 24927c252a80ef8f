/* From one row to its GPUs. A cell that seems to hold a GPU or a driver is used, or the table is refused. */
#include "fleet/table.h"

#include "base/words.h"
#include "fleet/formats.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SINFO_WHOLE "use sinfo -o \"%%N %%G %%f\", whose columns are as wide as they need be"

enum { WORD_SIZE = 64 };

static const char *value_of(const kf_table *table, size_t column) {
    static const char *const blanks[] = {"n/a", "[n/a]", "#n/a", "na",
                                         "-",   "none",  "null", "[not supported]"};
    const char *value = kf_cell(&table->cells, column);
    for (size_t i = 0; i < KF_COUNT(blanks); i++) {
        const char *rest = value;
        if (kf_skip_word(&rest, blanks[i]) && !*rest)
            return "";
    }
    return value + (*value == '\''); /* a spreadsheet's mark for "this is text" */
}

/* Undoes what a spreadsheet does to a version, which it takes for a number: 8,6 and 9 and 8.60. */
static const char *as_version(const char *value, bool one_decimal, char room[WORD_SIZE]) {
    const size_t whole = strspn(value, "0123456789");
    size_t size = strlen(value);
    if (!whole || size > WORD_SIZE - 3 || value[strspn(value, "0123456789.,")])
        return value;
    while (one_decimal && size > whole + 2 && value[size - 1] == '0')
        size--;
    const bool lost_its_zero = one_decimal && size == whole && (whole == 1 || (whole == 2 && *value == '1'));
    snprintf(room, WORD_SIZE, "%.*s%s", (int)size, value, lost_its_zero ? ".0" : "");
    if (room[whole] == ',')
        room[whole] = '.';
    return room;
}

static kf_status require_whole_row(const kf_table *table, kf_error *error) {
    const kf_cells *cells = &table->cells;
    if (table->separator != ' ')
        return cells->width > table->width
                   ? KF_FAIL(
                         error, KF_ERROR_ARGUMENT,
                         "it has %zu cells, but the table has %zu columns; put a cell with '%c' in quotes",
                         cells->width, table->width, table->separator)
                   : KF_OK;
    const char *hosts = kf_cell(cells, table->columns[KF_COLUMN_HOST]);
    const char *gres = kf_cell(cells, table->columns[KF_COLUMN_GRES]);
    const bool ends_in_words = kf_is_word(kf_cell(&table->titles, table->width - 1), "reason");
    if (cells->width < table->width || (cells->width > table->width && !ends_in_words) || !kf_is_gres(gres))
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "its cells do not match the header's columns; " SINFO_WHOLE);
    const bool list_is_cut = table->host_width && strlen(hosts) >= table->host_width && strchr(hosts, ',') &&
                             hosts[strlen(hosts) - 1] != ']';
    if (list_is_cut || kf_gres_is_cut_short(gres))
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "'%s' seems cut short; " SINFO_WHOLE,
                       list_is_cut ? hosts : gres);
    return KF_OK;
}

static kf_status refuse_cell(const kf_table *table, size_t column, const char *what, const char *title,
                             kf_error *error) {
    return KF_FAIL(
        error, KF_ERROR_ARGUMENT,
        "'%s' in column %zu, '%s', seems to be a %s; title that column '%s' to have it read, or remove it",
        kf_cell(&table->cells, column), column + 1, kf_cell(&table->titles, column), what, title);
}

static bool is_gpu_of_row(const char *cell, const kf_sighting *seen) {
    kf_gpu own;
    kf_gpu other;
    return kf_gpu_parse(*seen->capability ? seen->capability : seen->name, &own, NULL) == KF_OK &&
           kf_gpu_parse(cell, &other, NULL) == KF_OK && own.target.arch == other.target.arch;
}

/* Adds the names of the row's further GPUs to `names`. */
static kf_status read_other_cells(const kf_table *table, const kf_sighting *seen, bool has_gres,
                                  kf_words *names, kf_error *error) {
    for (size_t i = 0; i < KF_MIN(table->kinds.count, table->cells.width); i++) {
        const kf_column kind = table->kinds.items[i];
        const char *cell = value_of(table, i);
        kf_gpu gpu;
        if (!*cell || kind == KF_COLUMN_UNRELATED ||
            (kind < KF_SINGLE_COLUMNS && kind != KF_COLUMN_PROCESSOR))
            continue;
        const bool about_gpu = kind == KF_COLUMN_ABOUT_GPU;
        if (kind == KF_COLUMN_NEXT_GPU ||
            (about_gpu && (kf_cell_is_model(cell, &gpu) || kf_cell_seems_a_gpu(cell)))) {
            if (!about_gpu || !is_gpu_of_row(cell, seen))
                KF_HEAP_APPEND(*names, cell);
            continue;
        }
        if (!has_gres && kf_cell_seems_a_gpu(cell) && !is_gpu_of_row(cell, seen))
            return refuse_cell(table, i, "GPU", "GPU 2", error);
        const int cuda = kf_driver_in_cell(cell, kind == KF_COLUMN_ABOUT_DRIVER || kind == KF_COLUMN_VERSION);
        if (cuda && cuda != kf_driver_in_cell(seen->driver, true))
            return refuse_cell(table, i, "driver", "driver", error);
    }
    return KF_OK;
}

/* nvidia-smi gives each GPU a row. */
static kf_status count_gpus(kf_table *table, const kf_origin *origin, const char *driver, size_t count,
                            kf_error *error) {
    char machine[sizeof table->machine];
    const char *name = origin->host ? origin->host : origin->task;
    snprintf(machine, sizeof machine, "%s\n%s", name ? name : "", driver);
    const bool goes_on = name && strcmp(machine, table->machine) == 0;
    table->machine_gpus = count + (goes_on ? table->machine_gpus : 0);
    memcpy(table->machine, machine, strlen(machine) + 1);
    return kf_require_few_gpus(table->machine_gpus, error);
}

static kf_status gather_gpus(kf_table *table, kf_gatherer *gatherer, const kf_origin *origin,
                             kf_sighting seen, kf_words *names) {
    const bool name_is_gres = strncmp(seen.name, "gpu:", 4) == 0 && kf_is_gres(seen.name);
    const char *gres = name_is_gres ? seen.name : value_of(table, table->columns[KF_COLUMN_GRES]);
    const bool has_first = !name_is_gres && (*seen.name || *seen.capability);
    const bool has_gres = name_is_gres || table->columns[KF_COLUMN_GRES] != SIZE_MAX;
    KF_TRY(read_other_cells(table, &seen, has_gres, names, gatherer->error));
    KF_TRY(count_gpus(table, origin, seen.driver, has_first + names->count, gatherer->error));
    if (has_first || (!names->count && !has_gres))
        KF_TRY(kf_gather_gpu(gatherer, origin, &seen));
    seen.capability = NULL;
    for (size_t i = 0; i < names->count; i++) {
        seen.name = names->items[i];
        KF_TRY(kf_gather_gpu(gatherer, origin, &seen));
    }
    /* Beside a model's name, a GRES counts only if it has a type. */
    const char *typed = strstr(gres, "gpu:");
    if (!has_gres || ((has_first || names->count) && (!typed || kf_is_digit(typed[4]))))
        return KF_OK;
    return kf_gather_gres(gatherer, origin, gres, value_of(table, table->columns[KF_COLUMN_FEATURES]), seen);
}

kf_status kf_table_gather_row(kf_table *table, kf_gatherer *gatherer, kf_origin origin) {
    const char *values[KF_SINGLE_COLUMNS];
    for (size_t kind = 0; kind < KF_SINGLE_COLUMNS; kind++) {
        values[kind] = value_of(table, table->columns[kind]);
        if (table->cells.unclosed || (kind <= KF_COLUMN_GRES && strchr(values[kind], '\n')))
            return KF_FAIL(gatherer->error, KF_ERROR_ARGUMENT, "a quote is not closed on this line");
    }
    KF_TRY(require_whole_row(table, gatherer->error));
    if (*values[KF_COLUMN_HOST])
        origin.host = values[KF_COLUMN_HOST];
    origin.processor = kf_host_processor_parse(values[KF_COLUMN_PROCESSOR]);
    /* nvidia-smi writes a fault in place of the value: [GPU requires reset], [Unknown Error], ERR! */
    for (size_t kind = KF_COLUMN_NAME; kind <= KF_COLUMN_CUDA; kind++)
        if (*values[kind] == '[' || strcmp(values[kind], "ERR!") == 0)
            return kf_gather_unjudged(gatherer, &origin, "driver-error", values[kind]);
    char rooms[3][WORD_SIZE];
    const bool has_driver = table->columns[KF_COLUMN_DRIVER] != SIZE_MAX;
    const kf_sighting seen = {
        .name = values[KF_COLUMN_NAME],
        .capability = as_version(values[KF_COLUMN_CAPABILITY], true, rooms[0]),
        .driver = as_version(values[KF_COLUMN_DRIVER], false, rooms[1]),
        /* Beside a driver, a spreadsheet's "CUDA" is as likely the installed toolkit. */
        .cuda = has_driver ? NULL : as_version(values[KF_COLUMN_CUDA], true, rooms[2]),
        .driver_is_optional = !has_driver && table->columns[KF_COLUMN_CUDA] == SIZE_MAX,
    };
    kf_words names = {0};
    const kf_status status = gather_gpus(table, gatherer, &origin, seen, &names);
    free((void *)names.items);
    return status;
}
