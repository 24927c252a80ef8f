/* Tells headers from rows, and finds the columns. */
#include "fleet/table.h"

#include "base/words.h"
#include "fleet/formats.h"

#include <stdlib.h>
#include <string.h>

/* Spaces part only the columns of sinfo, since a GPU's name has spaces in it. */
#define SEPARATORS ",;\t| "
#define BIT(column) (1U << (column))
#define GPU_COLUMNS                                                                                          \
    (BIT(KF_COLUMN_NAME) | BIT(KF_COLUMN_CAPABILITY) | BIT(KF_COLUMN_GRES) | BIT(KF_COLUMN_NEXT_GPU))

enum { SMI_COLUMNS = 3, MOST_TITLES = 1000 };

static bool is_value(const char *cell) {
    kf_gpu gpu;
    return kf_is_gres(cell) || kf_cell_is_model(cell, &gpu) || kf_driver_in_cell(cell, true);
}

static bool holds_a_value(const kf_cells *cells) {
    for (size_t i = 0; i < cells->width; i++)
        if (is_value(kf_cell(cells, i)))
            return true;
    return false;
}

static bool is_header(const kf_cells *cells, char separator) {
    unsigned kinds = 0;
    for (size_t i = 0; i < KF_MIN(cells->width, MOST_TITLES); i++)
        kinds |= BIT(kf_column_of_title(kf_cell(cells, i)));
    kinds &= BIT(KF_COLUMN_UNRELATED) - 1;
    if (separator == ' ' && !(kinds & BIT(KF_COLUMN_GRES)))
        return false;
    const bool has_gpu = (kinds & GPU_COLUMNS) || ((kinds & BIT(KF_COLUMN_ABOUT_GPU)) &&
                                                   (kinds & (BIT(KF_COLUMN_HOST) | BIT(KF_COLUMN_DRIVER))));
    const bool has_several =
        __builtin_popcount(kinds) > 1 || (kinds & (BIT(KF_COLUMN_GRES) | BIT(KF_COLUMN_NEXT_GPU)));
    return has_gpu && (cells->filled == 1 ? kinds < BIT(KF_SINGLE_COLUMNS) : has_several) &&
           !holds_a_value(cells);
}

/* Amid a table, "gpu01,Server,GPU,," has titles in it, and yet is a machine whose GPU is blank. */
static bool cannot_be_a_row(const kf_table *table) {
    const kf_cells *cells = &table->cells;
    size_t titles = 0;
    for (size_t i = 0; i < cells->width; i++)
        titles += kf_is_usual_title(kf_cell(cells, i));
    bool has_title_for_gpu = false;
    bool has_gpu_cell = false;
    for (size_t i = 0; i < KF_MAX(table->kinds.count, table->width); i++) {
        const bool is_for_gpu = i == table->columns[KF_COLUMN_NAME] ||
                                (i < table->kinds.count && (BIT(table->kinds.items[i]) & GPU_COLUMNS));
        has_title_for_gpu |= is_for_gpu && kf_is_usual_title(kf_cell(cells, i));
        has_gpu_cell |= is_for_gpu && *kf_cell(cells, i);
    }
    return titles == cells->filled || (cells->width > table->width && titles > 1) || has_title_for_gpu ||
           (has_gpu_cell && kf_is_usual_title(kf_cell(cells, table->columns[KF_COLUMN_HOST])));
}

static kf_status refuse_twins(const kf_table *table, size_t first, size_t second, kf_error *error) {
    return KF_FAIL(error, KF_ERROR_ARGUMENT,
                   "the columns '%s' and '%s' could mean the same; call the one that you need host, "
                   "name, compute_cap or driver_version, and rename the other",
                   kf_cell(&table->titles, first), kf_cell(&table->titles, second));
}

/* Of two columns of one kind that a tool prints, which is meant: the first, the second, or 0 for neither. */
static int preference(const kf_table *table, kf_column kind, size_t first, size_t second) {
    static const char *const preferred[] = {"nodelist", "kmd_version", "hostnames"};
    for (size_t i = 0; i < KF_COUNT(preferred); i++) {
        if (kf_is_word(kf_cell(&table->titles, first), preferred[i]))
            return 1;
        if (kf_is_word(kf_cell(&table->titles, second), preferred[i]))
            return 2;
    }
    return kind >= KF_COLUMN_FEATURES;
}

/* Where no title is the usual one for `wanted`, a lone one of kind `vague` is taken for it. */
static kf_status adopt(kf_table *table, kf_column wanted, kf_column vague, kf_error *error) {
    size_t found = SIZE_MAX;
    for (size_t i = 0; table->columns[wanted] == SIZE_MAX && i < table->kinds.count; i++) {
        if (table->kinds.items[i] != vague)
            continue;
        if (found != SIZE_MAX)
            return wanted == KF_COLUMN_DRIVER ? refuse_twins(table, found, i, error) : KF_OK;
        found = i;
    }
    if (found != SIZE_MAX)
        table->kinds.items[table->columns[wanted] = found] = wanted;
    return KF_OK;
}

static kf_status find_columns(kf_table *table, kf_error *error) {
    unsigned kinds = 0;
    for (size_t i = 0; i < table->titles.width; i++) {
        const char *title = kf_cell(&table->titles, i);
        /* sinfo's NODES is how many there are. */
        const kf_column kind = table->separator == ' ' && strcmp(title, "NODES") == 0
                                   ? KF_COLUMN_UNRELATED
                                   : kf_column_of_title(title);
        KF_HEAP_APPEND(table->kinds, kind);
        kinds |= BIT(kind);
        if (kind >= KF_SINGLE_COLUMNS)
            continue;
        const size_t earlier = table->columns[kind];
        const int meant = earlier == SIZE_MAX ? 2 : preference(table, kind, earlier, i);
        if (!meant)
            return refuse_twins(table, earlier, i, error);
        table->columns[kind] = meant == 2 ? i : earlier;
        if (earlier != SIZE_MAX && kind == KF_COLUMN_DRIVER)
            table->kinds.items[meant == 2 ? earlier : i] = KF_COLUMN_ABOUT_DRIVER;
    }
    if (!(kinds & GPU_COLUMNS))
        KF_TRY(adopt(table, KF_COLUMN_NAME, KF_COLUMN_ABOUT_GPU, error));
    return adopt(table, KF_COLUMN_DRIVER, KF_COLUMN_ABOUT_DRIVER, error);
}

static void start_table(kf_table *table, char separator, size_t width) {
    memset(table->columns, 0xff, sizeof table->columns);
    table->separator = separator;
    table->width = width;
    table->kinds.count = table->titles.starts.count = table->host_width = table->machine_gpus = 0;
}

static kf_status take_header(kf_table *table, const char *line, char separator, kf_error *error) {
    if (table->cells.width > MOST_TITLES)
        return KF_FAIL(error, KF_ERROR_LIMIT, "a table has at most %d columns", MOST_TITLES);
    start_table(table, separator, separator == ' ' ? table->cells.width : table->cells.starts.count);
    kf_cells_split(&table->titles, line, separator);
    const char *hosts = memmem(line, strcspn(line, "\n"), "NODELIST  ", 10);
    if (hosts && separator == ' ')
        table->host_width = (size_t)(kf_skip_spaces(hosts + 8) - hosts) - 1;
    return find_columns(table, error);
}

/* With --format=csv,noheader: name, compute_cap and driver_version, perhaps after a host. */
static bool is_bare_row_of_smi(const kf_cells *cells, char separator) {
    return separator != ' ' && (cells->width == SMI_COLUMNS || cells->width == SMI_COLUMNS + 1) &&
           !strstr(kf_cell(cells, cells->width - SMI_COLUMNS), ": ") &&
           kf_driver_in_cell(kf_cell(cells, cells->width - 1), true) &&
           strspn(kf_cell(cells, cells->width - 2), "0123456789[");
}

/* The same without compute_cap, which older drivers lack. */
static bool is_bare_name_and_driver(const kf_cells *cells, char separator) {
    kf_gpu gpu;
    return separator == ',' && cells->width == 2 && kf_driver_in_cell(kf_cell(cells, 1), false) &&
           !strstr(kf_cell(cells, 0), ": ") && kf_cell_is_model(kf_cell(cells, 0), &gpu);
}

/* With --noheader: nodes, GRES, and perhaps features and more. A count or a partition is no list of nodes. */
static bool is_bare_row_of_sinfo(const kf_cells *cells, char separator) {
    const char *hosts = kf_cell(cells, 0);
    const char *gres = kf_cell(cells, 1);
    return strchr(" |\t", separator) && kf_is_gres(gres) &&
           (strstr(gres, "gpu:") || !kf_gres_is_cut_short(gres)) && !strpbrk(hosts, ":*") &&
           (!*hosts || hosts[strspn(hosts, "0123456789")]);
}

static bool take_implied_header(kf_table *table, char separator) {
    const size_t width = table->cells.width;
    if (is_bare_row_of_sinfo(&table->cells, separator)) {
        start_table(table, separator, width);
        table->columns[KF_COLUMN_HOST] = 0;
        table->columns[KF_COLUMN_GRES] = 1;
        table->columns[KF_COLUMN_FEATURES] = 2;
        return true;
    }
    if (is_bare_name_and_driver(&table->cells, separator)) {
        start_table(table, separator, width);
        table->columns[KF_COLUMN_NAME] = 0;
        table->columns[KF_COLUMN_DRIVER] = 1;
        return true;
    }
    if (!is_bare_row_of_smi(&table->cells, separator))
        return false;
    start_table(table, separator, width);
    table->columns[KF_COLUMN_HOST] = width > SMI_COLUMNS ? 0 : SIZE_MAX;
    table->columns[KF_COLUMN_NAME] = width - 3;
    table->columns[KF_COLUMN_CAPABILITY] = width - 2;
    table->columns[KF_COLUMN_DRIVER] = width - 1;
    return true;
}

/* A total has no model of its own. */
static bool is_total(const kf_table *table) {
    const char *first = kf_cell(&table->cells, 0);
    kf_skip_word(&first, "grand ");
    if (!kf_skip_word(&first, "total") || first[strspn(first, "sS:")])
        return false;
    kf_gpu gpu;
    for (size_t i = 1; i < table->cells.width; i++)
        if (kf_cell_is_model(kf_cell(&table->cells, i), &gpu))
            return false;
    return true;
}

/* sinfo gives a partition without nodes a line, whose list of them is blank. */
static bool is_empty_partition(const kf_table *table) {
    const kf_cells *cells = &table->cells;
    const size_t gres = table->columns[KF_COLUMN_GRES];
    const size_t hosts = table->columns[KF_COLUMN_HOST];
    if (table->separator != ' ')
        return hosts != SIZE_MAX && !*kf_cell(cells, hosts) && strcmp(kf_cell(cells, gres), "(null)") == 0;
    return hosts != SIZE_MAX && cells->width + 1 == table->width &&
           strcmp(kf_cell(cells, gres - (hosts < gres)), "(null)") == 0;
}

static kf_status find_start(kf_table *table, const char *line, kf_line_kind *kind, kf_error *error) {
    /* A table of one column may turn out to have been a title. */
    const bool may_imply =
        !table->separator || (table->width > 1 && table->cells.width == 1) || table->separator == ' ';
    for (const char *separator = SEPARATORS; *separator; separator++) {
        kf_cells_split(&table->cells, line, *separator);
        if (is_header(&table->cells, *separator)) {
            *kind = KF_LINE_HEADER;
            return take_header(table, line, *separator, error);
        }
        if (may_imply && *separator != table->separator && take_implied_header(table, *separator)) {
            *kind = KF_LINE_ROW;
            return KF_OK;
        }
    }
    return KF_OK;
}

kf_status kf_table_read(kf_table *table, kf_gatherer *gatherer, kf_origin origin, const char *line,
                        kf_line_kind *kind) {
    /* Also the rule under a Markdown table's header. */
    *kind = strchr("\n", line[strspn(line, SEPARATORS "\"-=:")]) ? KF_LINE_EMPTY : KF_LINE_OTHER;
    if (*kind == KF_LINE_EMPTY)
        return KF_OK;
    const kf_cells *cells = &table->cells;
    if (table->separator)
        kf_cells_split(&table->cells, line, table->separator);
    const bool settled =
        table->separator && cells->starts.count > 1 && table->width > 1 &&
        (table->separator != ' ' || kf_is_gres(kf_cell(cells, table->columns[KF_COLUMN_GRES])));
    if (!settled || (cannot_be_a_row(table) && is_header(cells, table->separator))) {
        KF_TRY(find_start(table, line, kind, gatherer->error));
        if (*kind == KF_LINE_HEADER || !table->separator)
            return KF_OK;
        kf_cells_split(&table->cells, line, table->separator);
    }
    if (is_empty_partition(table)) {
        *kind = KF_LINE_EMPTY;
        return KF_OK;
    }
    if (cells->starts.count == 1 && table->width > 1)
        return KF_OK;
    *kind = KF_LINE_ROW;
    return is_total(table) ? KF_OK : kf_table_gather_row(table, gatherer, origin);
}

/* The "GPU0 GPU1" above the matrix of nvidia-smi topo -m is no header, and this tells it from one. */
static bool has_usual_title(const kf_cells *cells) {
    for (size_t i = 0; i < cells->width; i++)
        if (kf_is_usual_title(kf_cell(cells, i)))
            return true;
    return false;
}

bool kf_table_would_start(kf_table *table, const char *line) {
    const kf_cells *cells = &table->cells;
    bool starts = false;
    for (const char *separator = ",;\t "; *line != '|' && *separator && !starts; separator++) {
        kf_cells_split(&table->cells, line, *separator);
        starts = (cells->filled > 1 && !memchr(line, ':', strcspn(line, "\n")) &&
                  is_header(cells, *separator) && has_usual_title(cells)) ||
                 is_bare_name_and_driver(cells, *separator) || is_bare_row_of_smi(cells, *separator) ||
                 is_bare_row_of_sinfo(cells, *separator);
    }
    return starts;
}

bool kf_table_finds_gpu(kf_table *table, const char *line) {
    const kf_cells *cells = &table->cells;
    bool found = false;
    for (const char *separator = SEPARATORS; *separator && !found; separator++) {
        kf_cells_split(&table->cells, line, *separator);
        bool has_gpu = false;
        bool has_driver = false;
        bool has_gres = false;
        for (size_t i = 0; cells->filled > 1 && i < KF_MIN(cells->width, MOST_TITLES); i++) {
            kf_gpu gpu;
            has_gpu |= kf_cell_is_model(kf_cell(cells, i), &gpu);
            has_gres |= strncmp(kf_cell(cells, i), "gpu:", 4) == 0 && kf_is_gres(kf_cell(cells, i));
            has_driver |= kf_driver_in_cell(kf_cell(cells, i), true) != 0;
        }
        /* A sentence may mention a GPU. */
        found =
            has_gres || (has_gpu && (*separator != ' ' || (has_driver && cells->filled <= SMI_COLUMNS + 1)));
    }
    return found;
}

void kf_table_free(kf_table *table) {
    kf_cells_free(&table->cells);
    kf_cells_free(&table->titles);
    free(table->kinds.items);
}
