/* Names the kernels that will not load. */
#include "advice/advice.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KERNELS_NAMED = 5, NAME_WIDTH = 100 };

/* Where the bracket that ends before `end` opens; `end` when none does. */
static size_t before_brackets(const char *name, size_t end, char open, char close) {
    size_t at = end;
    for (int depth = 0; at && (depth || (at == end && name[at - 1] == close)); at--)
        depth += (name[at - 1] == close) - (name[at - 1] == open);
    return at ? at : end;
}

/* In "void ns::f<int>(float)": where "ns", "<" and "(" start. */
typedef struct name_parts {
    size_t start, arguments, parameters;
} name_parts;

static name_parts parts_of(const char *name) {
    name_parts parts = {.parameters = before_brackets(name, strlen(name), '(', ')')};
    parts.start = parts.arguments = before_brackets(name, parts.parameters, '<', '>');
    for (int depth = 0; parts.start && (depth || name[parts.start - 1] != ' '); parts.start--)
        depth +=
            (strchr(")>", name[parts.start - 1]) != NULL) - (strchr("(<", name[parts.start - 1]) != NULL);
    return parts;
}

/* How many of the sorted `mangled` names, from the first on, are instances of the first one's template. */
static size_t count_instances(char *const *mangled, size_t count, const char *name, name_parts parts) {
    size_t last = parts.arguments;
    while (last > parts.start && name[last - 1] != ':')
        last--;
    char encoded[NAME_WIDTH];
    snprintf(encoded, sizeof encoded, "%zu%.*sI", parts.arguments - last, (int)(parts.arguments - last),
             name + last);
    const char *found = parts.arguments < parts.parameters ? strstr(mangled[0], encoded) : NULL;
    size_t instances = 1;
    while (found && instances < count &&
           strncmp(mangled[instances], mangled[0], (size_t)(found - mangled[0]) + strlen(encoded)) == 0)
        instances++;
    return instances;
}

/* Adds the first of these kernels, and returns how many of them that covers. */
static size_t add_kernel(kf_adviser *adviser, char *const *mangled, size_t count) {
    char *(*demangle)(const char *) = adviser->judgement->options.demangle;
    char *readable = demangle ? demangle(mangled[0]) : NULL;
    const char *name = readable ? readable : mangled[0];
    const name_parts parts = readable ? parts_of(name) : (name_parts){0, strlen(name), strlen(name)};
    const size_t instances = count_instances(mangled, count, name, parts);
    const size_t size = (instances > 1 ? parts.arguments : parts.parameters) - parts.start;
    char shown[NAME_WIDTH + 1] = {0};
    memcpy(shown, name + parts.start, KF_MIN(size, NAME_WIDTH));
    kf_text_add_printable(&adviser->text, shown);
    kf_text_add(&adviser->text, "%s", size > NAME_WIDTH ? "..." : "");
    if (instances > 1)
        kf_text_add(&adviser->text, " (%zu instances)", instances);
    free(readable);
    return instances;
}

void kf_adviser_add_kernels(kf_adviser *adviser, char *const *mangled, size_t count) {
    size_t covered = 0;
    for (size_t named = 0; named < KERNELS_NAMED && covered < count; named++) {
        kf_text_add(&adviser->text, "%s", named ? "; " : "");
        covered += add_kernel(adviser, &mangled[covered], count - covered);
    }
    if (covered < count)
        kf_text_add(&adviser->text, "; and %zu more", count - covered);
}

void kf_advise_missing_kernels(kf_adviser *adviser) {
    const kf_full_result *result = adviser->result;
    const size_t count = result->missing_kernels.count;
    if (count == 0 || adviser->summary->verdict != KF_VERDICT_PARTIAL)
        return;
    kf_text_add_count(&adviser->text, count, "kernel");
    kf_text_add(&adviser->text, " will not load: ");
    kf_adviser_add_kernels(adviser, result->missing_kernels.items, count);
    kf_text_add(&adviser->text, ". The others work until one of these is used.");
    kf_adviser_end(adviser, KF_ADVICE_CAUSE);
}
