/* A fleet file, line by line. Its lines may be of several formats, since files get joined. */
#include "base/limits.h"
#include "fleet/clues.h"
#include "fleet/prefix.h"
#include "fleet/records.h"
#include "fleet/table.h"
#include "support/text_file.h"

#include <stdio.h>
#include <string.h>

#define EXPECTED                                                                                             \
    "a record of kernfit devices, a Kubernetes node, or a row under a header such as "                       \
    "name,compute_cap,driver_version"

enum { QUOTED_SIZE = 200 };

typedef struct stray {
    size_t line; /* 0 for none */
    char text[QUOTED_SIZE];
} stray;

typedef struct reader {
    kf_gatherer gatherer;
    kf_table table;
    const char *at, *end;
    size_t line;
    bool started;      /* a header or a record was read, so what follows is no title */
    bool has_prefixes; /* on a record, so "word: text" is a machine speaking */
    stray above;       /* a line before the start; one with cells, if any has them */
    stray unexplained; /* the first line that is wrong unless the file turns out to have prefixes */
} reader;

static void copy_line(char text[QUOTED_SIZE], const char *line) {
    snprintf(text, QUOTED_SIZE, "%.*s", (int)KF_MIN(strcspn(line, "\n"), (size_t)QUOTED_SIZE), line);
}

static void keep_first(const reader *file, stray *kept) {
    if (!kept->line) {
        kept->line = file->line;
        copy_line(kept->text, file->at);
    }
}

static kf_status refuse(reader *file, const stray *line) {
    file->line = line->line;
    return KF_FAIL(file->gatherer.error, KF_ERROR_ARGUMENT, "'%s' is not " EXPECTED, line->text);
}

static void advance(reader *file, const char *to) {
    for (; (file->at = memchr(file->at, '\n', (size_t)(to - file->at))); file->at++)
        file->line++;
    file->at = to;
}

static bool opens_json(const char *text) {
    text += strspn(text, " \t");
    return *text == '{' || (*text == '[' && strchr("{]", text[1 + strspn(text + 1, " \t\n")]));
}

static kf_status read_json(reader *file, kf_origin origin, const char *start) {
    json_error_t cause;
    json_t *value = json_loadb(start, (size_t)(file->end - start),
                               JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &cause);
    if (!value)
        return KF_FAIL(file->gatherer.error, KF_ERROR_ARGUMENT,
                       "the JSON that starts here is cut short or damaged at line %zu: %s%s",
                       file->line + (size_t)KF_MAX(cause.line, 1) - 1, cause.text,
                       origin.host || origin.task
                           ? ". After a prefix it must be on one line, as --quick writes it"
                           : "");
    const kf_status status = kf_gather_json(&file->gatherer, origin, value);
    json_decref(value);
    if (status == KF_OK)
        advance(file, start + cause.position);
    return status;
}

/* A line that is no record: a machine's warning, a title, or a mistake. */
static kf_status read_other(reader *file, const kf_origin *origin, const char *rest) {
    const bool prefixed = origin->host || origin->task;
    const bool is_piece_of_record = memchr(rest, '}', strcspn(rest, "\n")) != NULL;
    stray here = {0};
    keep_first(file, &here);
    if (is_piece_of_record || (file->started && !prefixed))
        return refuse(file, &here);
    if (file->started)
        keep_first(file, &file->unexplained);
    else if ((!prefixed || strchr(here.text, ',')) && !strpbrk(file->above.text, ",;\t"))
        file->above = here;
    copy_line(here.text, rest);
    return prefixed ? kf_gather_remark(&file->gatherer, origin, here.text) : KF_OK;
}

static kf_status read_table_line(reader *file, const kf_origin *origin, const char *rest) {
    const bool prefixed = origin->host || origin->task;
    kf_line_kind kind;
    KF_TRY(kf_table_read(&file->table, &file->gatherer, *origin, rest, &kind));
    /* With no header, a line of cells above the first row may be a mistyped row, so it is no title. */
    if (kind == KF_LINE_ROW && !file->started && strchr(file->above.text, file->table.separator))
        return refuse(file, &file->above);
    if (kind == KF_LINE_OTHER || (kind == KF_LINE_EMPTY && prefixed)) {
        KF_TRY(read_other(file, origin, rest));
    } else if (kind != KF_LINE_EMPTY) {
        file->started = true;
        file->has_prefixes |= prefixed;
        if (kind == KF_LINE_HEADER && prefixed)
            KF_TRY(kf_gather_remark(&file->gatherer, origin, ""));
        advance(file, file->table.cells.end);
    }
    return KF_OK;
}

/* A comment, the fence of a pasted block, or the second line of one of nvidia-smi's complaints. */
static bool is_aside(const char *line) {
    return (*line == '#' && strchr(" #\n", line[1])) || strncmp(line, "```", 3) == 0 ||
           strncmp(line, "NVML library version", 20) == 0;
}

static kf_status read_line(reader *file) {
    kf_prefix prefix;
    const char *rest = kf_read_prefix(file->at, &prefix);
    const kf_origin origin = {*prefix.host ? prefix.host : NULL, *prefix.task ? prefix.task : NULL,
                              file->line, NULL};
    const char *first = rest + strspn(rest, " \t");
    const char *state = kf_state_of_complaint(first);
    char text[QUOTED_SIZE];
    if (opens_json(rest)) {
        file->started = true;
        file->has_prefixes |= origin.host || origin.task;
        return read_json(file, origin, rest);
    }
    if (prefix.from_launcher || state) {
        copy_line(text, first);
        file->has_prefixes |= origin.host || origin.task;
        if (state)
            KF_TRY(kf_gather_unjudged(&file->gatherer, &origin, state, text));
        else if (origin.host)
            KF_TRY(kf_gather_remark(&file->gatherer, &origin, text));
    } else if (!is_aside(first)) {
        KF_TRY(read_table_line(file, &origin, rest));
    }
    file->at += strcspn(file->at, "\n");
    return KF_OK;
}

static kf_status read_lines(reader *file) {
    while (file->at < file->end) {
        if (*file->at == '\n')
            advance(file, file->at + 1);
        else
            KF_TRY(read_line(file));
    }
    if (!file->has_prefixes) {
        if (file->unexplained.line)
            return refuse(file, &file->unexplained);
        json_object_clear(file->gatherer.remarks);
    }
    KF_TRY(kf_gatherer_finish(&file->gatherer));
    if (!file->gatherer.fleet->hosts.count && !file->started && file->above.line)
        return refuse(file, &file->above);
    return KF_OK;
}

static kf_status read_text(const kf_text *text, const kf_driver *driver, kf_fleet *fleet, kf_error *error) {
    reader file = {.gatherer = {.fleet = fleet, .driver = driver, .error = error},
                   .at = text->data,
                   .end = text->data + text->size,
                   .line = 1};
    kf_status status = kf_gatherer_open(&file.gatherer);
    if (status == KF_OK && (status = read_lines(&file)) != KF_OK)
        kf_error_prefix(error, "line %zu", file.line);
    kf_gatherer_close(&file.gatherer);
    kf_cells_free(&file.table.cells);
    return status != KF_OK || fleet->hosts.count
               ? status
               : KF_FAIL(error, KF_ERROR_ARGUMENT, "it lists no machine; each needs " EXPECTED);
}

kf_status kf_fleet_read(const char *path, const char *driver, kf_fleet *fleet, kf_error *error) {
    *fleet = (kf_fleet){0};
    kf_driver named;
    if (driver)
        KF_TRY(kf_driver_parse(driver, &named, error));
    const bool piped = strcmp(path, "-") == 0;
    kf_text text;
    kf_status status = kf_text_read_file(path, KF_MAX_FLEET_BYTES, &text, error);
    kf_text_tidy(&text);
    if (status == KF_OK)
        status = read_text(&text, driver ? &named : NULL, fleet, error);
    kf_text_free(&text);
    if (status != KF_OK)
        kf_error_prefix(error, "%s", piped ? "standard input" : path);
    return status;
}
