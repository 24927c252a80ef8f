#include "fleet/formats.h"

#include "base/words.h"

#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define SPACES " \t"

enum { SHORTEST_KEY = 4 }; /* a spreadsheet's "sep=;" is no setting */
enum { NODE, GRES, FEATURES, ARCH, RESOURCE_NAME, RESOURCE_TYPE, DETECTOR, KEYS };

static bool skip_key(const char **text, const char *lower_key) {
    const char *rest = *text;
    if (!kf_skip_word(&rest, lower_key) || rest[strspn(rest, SPACES)] != '=')
        return false;
    *text = strchr(rest, '=') + 1;
    return true;
}

static bool starts_with_key(const char *line, const char *lower_key) {
    return skip_key(&line, lower_key);
}

bool kf_starts_slurm_node(const char *line) {
    return starts_with_key(line, "nodename");
}

static size_t size_of_key(const char *line) {
    const size_t size = strspn(line, LETTERS "_0123456789");
    return strspn(line, LETTERS) && line[size + strspn(line + size, SPACES)] == '=' ? size : 0;
}

/* Past the lines that a backslash joins. */
static const char *end_of_line(const char *line) {
    for (;;) {
        const char *end = line + strcspn(line, "\n");
        const char *last = end;
        while (last > line && strchr(SPACES, last[-1]))
            last--;
        if (!*end || last == line || last[-1] != '\\')
            return end;
        line = end + 1;
    }
}

/* scontrol gives a node many lines, whose indentation a paste may lose. */
static const char *end_of_node(const char *line) {
    const char *end = end_of_line(line);
    for (;;) {
        const char *next = kf_skip_spaces(end);
        const bool is_indented = *next && next[-1] != '\n';
        const char *rest = next;
        if ((!size_of_key(next) && !is_indented) || starts_with_key(next, "nodename") ||
            starts_with_key(next, "partitionname") || starts_with_key(next, "nodeset") ||
            kf_skip_word(&rest, "include ") || *next == '{')
            return end;
        end = end_of_line(next);
    }
}

/* Adds a value to `value`, unless that is NULL, and gives what follows it. */
static const char *read_value(const char *at, kf_text *value) {
    const bool is_quoted = *at == '"';
    const size_t size = strcspn(at + is_quoted, is_quoted ? "\"\n" : SPACES "\n#\\");
    if (value)
        kf_text_add_bytes(value, at + is_quoted, size);
    at += is_quoted + size;
    /* A list may go on after a backslash. */
    const char *next = *at == '\\' ? kf_skip_spaces(at + 1) : at;
    return value && size && at[-1] == ',' && next > at && !size_of_key(next) && value->size < 4096
               ? read_value(next, value)
               : at + (is_quoted && *at == '"');
}

/* Of a key that comes twice the first counts, since a Reason or Comment may quote anything. */
static void read_values(const char *at, const char *end, kf_text values[KEYS]) {
    static const struct {
        const char *key;
        int slot;
    } keys[] = {{"nodename", NODE},      {"gres", GRES},          {"availablefeatures", FEATURES},
                {"features", FEATURES},  {"feature", FEATURES},   {"arch", ARCH},
                {"name", RESOURCE_NAME}, {"type", RESOURCE_TYPE}, {"autodetect", DETECTOR}};
    while ((at += strspn(at, SPACES "\n\\")) < end) {
        kf_text *value = NULL;
        for (size_t i = 0; !value && i < KF_COUNT(keys); i++)
            if (!values[keys[i].slot].data && skip_key(&at, keys[i].key))
                value = &values[keys[i].slot];
        if (value && !size_of_key(at + strspn(at, SPACES)))
            at += strspn(at, SPACES);
        at = *at == '#' ? at + strcspn(at, "\n") : read_value(at, value);
    }
}

static const char *value_or(const kf_text *value, const char *usual) {
    return value->data ? value->data : usual ? usual : "";
}

static kf_status gather_node(kf_slurm *slurm, kf_gatherer *gatherer, kf_origin origin, kf_text values[KEYS]) {
    /* gres.conf has a line for each resource. */
    if (values[RESOURCE_NAME].size && !values[GRES].size) {
        if (!kf_is_word(values[RESOURCE_NAME].data, "gpu"))
            return KF_OK;
        kf_text_add(&values[GRES], "gpu:%s:1", kf_text_string(&values[RESOURCE_TYPE]));
    } else if (values[DETECTOR].size && !kf_is_word(values[DETECTOR].data, "off")) {
        kf_text_add(&values[GRES], "gpu:1");
    }
    if (!values[NODE].size)
        return KF_FAIL(gatherer->error, KF_ERROR_ARGUMENT, "NodeName has no value");
    if (strchr(values[NODE].data, '='))
        return KF_FAIL(gatherer->error, KF_ERROR_ARGUMENT, "the quotes of NodeName hold other settings too");
    if (kf_is_word(values[NODE].data, "default")) {
        if (values[GRES].data)
            slurm->default_gres = kf_pool_take(&gatherer->scratch, &values[GRES]);
        if (values[FEATURES].data)
            slurm->default_features = kf_pool_take(&gatherer->scratch, &values[FEATURES]);
        return KF_OK;
    }
    origin.host = values[NODE].data;
    origin.processor = kf_host_processor_parse(values[ARCH].data);
    return kf_gather_gres(gatherer, &origin, value_or(&values[GRES], slurm->default_gres),
                          value_or(&values[FEATURES], slurm->default_features),
                          (kf_sighting){.driver_is_optional = true});
}

static bool is_include(const char *line) {
    return kf_skip_word(&line, "include") && *line && strchr(SPACES, *line) &&
           strcspn(line, "/.") < strcspn(line, "\n");
}

kf_status kf_slurm_read(kf_slurm *slurm, kf_gatherer *gatherer, kf_origin origin, const char *line,
                        bool amid_other, const char **end) {
    *end = NULL;
    if (!kf_starts_slurm_node(line)) {
        if (amid_other)
            return KF_OK;
        if (is_include(line))
            return KF_FAIL(
                gatherer->error, KF_ERROR_ARGUMENT,
                "'%.*s' may hold more nodes; put that file's lines in its place, or use scontrol show node",
                (int)KF_MIN(strcspn(line, "\n"), 200U), line);
        if (starts_with_key(line, "name") ||
            (size_of_key(line) && memmem(line, strcspn(line, "#\n"), "Gres=", 5)))
            return KF_FAIL(gatherer->error, KF_ERROR_ARGUMENT, "'%.*s' has no NodeName before it",
                           (int)KF_MIN(strcspn(line, "\n"), 200U), line);
        if (size_of_key(line) >= SHORTEST_KEY || (slurm->has_settings && *line == '#'))
            *end = *line == '#' ? line + strcspn(line, "\n") : end_of_line(line);
        slurm->has_settings |= *end != NULL;
        return KF_OK;
    }
    slurm->has_settings = true;
    *end = end_of_node(line);
    kf_text values[KEYS] = {0};
    read_values(line, *end, values);
    const kf_status status = gather_node(slurm, gatherer, origin, values);
    for (size_t i = 0; i < KEYS; i++)
        kf_text_free(&values[i]);
    return status;
}
