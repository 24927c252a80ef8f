/* Turns a node of `kubectl describe node` into the JSON that `kubectl get` gives. */
#include "fleet/formats.h"

#include "base/words.h"

#include <string.h>

#define SPACES " \t"

static size_t size_of_value(const char *value) {
    size_t size = strcspn(value, "\n");
    while (size && strchr(SPACES, value[size - 1]))
        size--;
    return size;
}

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return line + strspn(line, "\n");
}

/* The size of "Labels:" or "Non-terminated Pods:" at the start of a line; 0 for any other line. A host's
 * prefix has the same form, but it is in lower case or has a digit. */
static size_t size_of_heading(const char *line) {
    const size_t size = strspn(line, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ -");
    return *line >= 'A' && *line <= 'Z' && line[size] == ':' ? size + 1 : 0;
}

bool kf_starts_described_node(const char *text) {
    if (!kf_skip_word(&text, "name:"))
        return false;
    text = kf_skip_spaces(next_line(text));
    return kf_skip_word(&text, "roles:") || kf_skip_word(&text, "role:") || kf_skip_word(&text, "labels:");
}

/* Reads "key=value" or "key: value". */
static void add_pair(json_t *section, const char *text) {
    char key[320];
    text += strspn(text, SPACES);
    const size_t size = strcspn(text, "=:\n");
    if (!section || size >= sizeof key || strchr("\n", text[size]))
        return;
    memcpy(key, text, size);
    key[size] = '\0';
    const char *value = text + size + 1 + strspn(text + size + 1, SPACES);
    json_object_set_new_nocheck(section, key, json_stringn_nocheck(value, size_of_value(value)));
}

static json_t *section_of(const json_t *node, const char *heading) {
    static const char *const sections[][3] = {{"labels:", "metadata", "labels"},
                                              {"annotations:", "metadata", "annotations"},
                                              {"allocatable:", "status", "allocatable"}};
    for (size_t i = 0; i < KF_COUNT(sections); i++)
        if (kf_skip_word(&heading, sections[i][0]))
            return json_object_get(json_object_get(node, sections[i][1]), sections[i][2]);
    return NULL;
}

static void read_sections(json_t *node, const char *start, size_t indent, const char **end) {
    json_t *section = NULL;
    *end = start + strcspn(start, "\n");
    for (const char *line = next_line(start); *line; line = next_line(line)) {
        const char *text = line + strspn(line, SPACES);
        const bool is_outermost = (size_t)(text - line) <= indent && !strchr("\n", *text);
        const size_t heading = is_outermost ? size_of_heading(text) : 0;
        /* A paste may lose the indentation, but a label or a resource still has its slash. */
        const bool is_entry = section && strcspn(text, "/=") < strcspn(text, ":,; \n");
        if (kf_starts_described_node(text) || (is_outermost && !heading && !is_entry))
            break;
        section = heading ? section_of(node, text) : section;
        add_pair(section, text + heading);
        *end = text + strcspn(text, "\n");
    }
}

kf_status kf_gather_described_node(kf_gatherer *gatherer, kf_origin origin, const char *line,
                                   const char **end) {
    const size_t indent = strspn(line, SPACES);
    const char *name = strchr(line, ':') + 1;
    name += strspn(name, SPACES);
    json_t *node = json_pack("{s{so s{} s{}} s{s{}}}", "metadata", "name",
                             json_stringn_nocheck(name, size_of_value(name)), "labels", "annotations",
                             "status", "allocatable");
    read_sections(node, line, indent, end);
    const kf_status status = kf_gather_node(gatherer, origin, node);
    json_decref(node);
    return status;
}
