#include "survey/templates.h"

#include <stdlib.h>

const char *kf_template_name(kf_pool *pool, const char *readable) {
    static const char unnamed[] = "(anonymous namespace)";
    kf_text name = {0};
    size_t angles = 0;
    size_t parentheses = 0; /* within which < and > may be operators */
    for (const char *at = readable + (strncmp(readable, "void ", 5) == 0 ? 5 : 0); *at; at++) {
        const bool is_outside = !angles && !parentheses;
        if (is_outside && strncmp(at, unnamed, sizeof unnamed - 1) == 0) {
            kf_text_add(&name, unnamed);
            at += sizeof unnamed - 2;
        } else if (*at == '(' || *at == ')') {
            parentheses += *at == '(' ? 1 : -(size_t)(parentheses > 0);
        } else if (!parentheses && *at == '<') {
            kf_text_add(&name, "%s", angles++ ? "" : "<>");
        } else if (!parentheses && angles && *at == '>') {
            angles--;
        } else if (is_outside) {
            kf_text_add_bytes(&name, at, 1);
        }
    }
    return kf_pool_take(pool, &name);
}

static int compare_templates(const void *left, const void *right) {
    const kf_template *a = *(kf_template *const *)left;
    const kf_template *b = *(kf_template *const *)right;
    return a->code_bytes != b->code_bytes ? KF_COMPARE(b->code_bytes, a->code_bytes)
                                          : strcmp(a->name, b->name);
}

kf_templates kf_templates_of(kf_pool *pool, const kf_file *file) {
    kf_templates templates = {0};
    kf_map by_name = {0};
    for (size_t i = 0; i < file->kernel_totals.count; i++) {
        const kf_kernel_total *kernel = file->kernel_totals.items[i];
        if (!kernel->wanted)
            continue;
        const char *name = kf_template_name(pool, kernel->readable ? kernel->readable : kernel->name);
        kf_template **known = (kf_template **)kf_map_at(pool, &by_name, name);
        if (!*known) {
            *known = kf_pool_allocate(pool, sizeof **known);
            (*known)->name = name;
            KF_APPEND(pool, templates, *known);
        }
        (*known)->kernels++;
        (*known)->code_bytes += kernel->code_bytes;
    }
    if (templates.items)
        qsort((void *)templates.items, templates.count, sizeof(kf_template *), compare_templates);
    return templates;
}
