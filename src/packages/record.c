#include "packages/record.h"

#include "base/pattern.h"

#include <stdlib.h>
#include <string.h>

/* Between quotes, a field may hold commas, and two quotes stand for one. */
static char *read_field(kf_pool *pool, const char **text) {
    const bool is_quoted = **text == '"';
    const char *at = *text + is_quoted;
    char *field = kf_pool_allocate(pool, strcspn(at, is_quoted ? "\r\n" : ",\r\n") + 1);
    for (char *end = field; !strchr("\r\n", *at) && (is_quoted ? *at != '"' || *++at == '"' : *at != ',');)
        *end++ = *at++;
    at += strcspn(at, ",\r\n");
    *text = at + (*at == ',');
    return field;
}

bool kf_record_next(kf_pool *pool, const char **text, kf_record_line *line) {
    const char *at = *text + strspn(*text, "\r\n");
    if (!*at)
        return false;
    line->start = at;
    char *path = read_field(pool, &at);
    for (char *slash = path; (slash = strchr(slash, '\\'));)
        *slash = '/';
    line->path = kf_tidy_path(path);
    line->fields = at;
    line->digest = read_field(pool, &at);
    line->size = strtoull(read_field(pool, &at), NULL, 10);
    line->end = at + strcspn(at, "\r\n");
    *text = line->next = line->end + strspn(line->end, "\r\n");
    return true;
}

bool kf_is_record(const char *path) {
    return kf_pattern_matches("*.dist-info/RECORD", path);
}

size_t kf_record_site_size(const char *path) {
    size_t size = strlen(path) - strlen("/RECORD");
    while (size && path[size - 1] != '/')
        size--;
    return size;
}
