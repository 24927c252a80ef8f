#include "fix/dockerfile.h"

#include <string.h>

static const char *quoted(kf_pool *pool, const char *value) {
    kf_text text = {0};
    for (; *value; value++)
        kf_text_add(&text, "%s%c", strchr("\"\\$", *value) ? "\\" : "", *value);
    return kf_pool_take(pool, &text);
}

/* A Dockerfile cannot remove a variable, so it is emptied. */
static const char *line_for(kf_pool *pool, const kf_step *step, kf_step_speller *spell, const void *context) {
    if (step->kind == KF_STEP_SET)
        return kf_compose(pool, "ENV %s=\"%s\"", step->variable, quoted(pool, step->value));
    const char *words = "";
    for (size_t i = 0; i < step->words.count; i++)
        words = step->kind == KF_STEP_UNSET
                    ? kf_compose(pool, "%s %s=\"\"", words, step->words.items[i])
                    : kf_compose(pool, "%s%s%s", words, i ? ":" : "", quoted(pool, step->words.items[i]));
    if (step->kind == KF_STEP_UNSET)
        return kf_compose(pool, "ENV%s", words);
    if (step->kind == KF_STEP_PREPEND)
        return kf_compose(pool, "ENV %s=\"%s${%s:+:$%s}\"", step->variable, words, step->variable,
                          step->variable);
    kf_step alone = *step;
    alone.next = NULL;
    const char *command = spell(pool, &alone, context);
    return command ? kf_compose(pool, "RUN %s", command) : NULL;
}

const char *kf_spell_dockerfile(kf_pool *pool, const kf_step *steps, kf_step_speller *spell,
                                const void *context) {
    const char *lines = NULL;
    for (; steps; steps = steps->next) {
        const char *line = line_for(pool, steps, spell, context);
        if (line && strpbrk(line, "\r\n"))
            return NULL;
        if (line)
            lines = lines ? kf_compose(pool, "%s\n%s", lines, line) : line;
    }
    return lines;
}

const char *kf_spell_run_options(kf_pool *pool, const kf_step *steps) {
    kf_text text = {0};
    bool only_sets = true;
    for (; steps && (only_sets = steps->kind == KF_STEP_SET); steps = steps->next) {
        kf_text_add(&text, "%s-e ", text.size ? " " : "");
        kf_text_add_shell_word(&text, kf_compose(pool, "%s=%s", steps->variable, steps->value));
    }
    const char *options = kf_pool_take(pool, &text);
    return only_sets && *options ? options : NULL;
}
