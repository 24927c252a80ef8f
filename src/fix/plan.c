#include "fix/plan.h"

#include "packages/requirement.h"
#include "support/map.h"

#include <string.h>

typedef struct merger {
    kf_pool *pool;
    KF_ARRAY(kf_step *) steps;
    kf_map by_likeness;
    kf_map words;   /* of each step so far, after its likeness */
    kf_map settled; /* the packages that a step so far removes, replaces or builds */
} merger;

const char *kf_name_in(kf_pool *pool, const char *word) {
    char name[KF_PYTHON_NAME_SIZE];
    kf_python_name_read(word, name);
    return kf_pool_string(pool, name);
}

const char *kf_title_in(kf_pool *pool, const char *word) {
    return kf_pool_copy(pool, word, strcspn(word, "[=<>!~ "));
}

static const char *or_empty(const char *text) {
    return text ? text : "";
}

/* Steps with the same likeness differ only in their words, and one command can take them all. */
static const char *likeness_of(kf_pool *pool, const kf_step *step) {
    kf_text text = {0};
    kf_text_add(&text, "%d %s\n%s\n%s", (int)step->kind, or_empty(step->index), or_empty(step->variable),
                step->kind == KF_STEP_SET ? "" : or_empty(step->value));
    /* What moves with a build is chosen for that build's CUDA. */
    if (step->kind == KF_STEP_REPLACE)
        kf_text_add(&text, "\n%s", kf_name_in(pool, step->words.items[0]));
    for (size_t i = 0; (step->kind == KF_STEP_REBUILD || step->kind == KF_STEP_RUN) && i < step->words.count;
         i++)
        kf_text_add(&text, "\n%s", step->words.items[i]);
    return kf_pool_take(pool, &text);
}

/* Each cure takes other entries out of a search path, so only what both keep may stay. */
static const char *common_entries(kf_pool *pool, const char *first, const char *second) {
    const kf_words entries = kf_pool_split(pool, first, ":");
    const char *within = kf_compose(pool, ":%s:", second);
    kf_text kept = {0};
    for (size_t i = 0; i < entries.count; i++)
        if (strstr(within, kf_compose(pool, ":%s:", entries.items[i])))
            kf_text_add(&kept, "%s%s", kept.size ? ":" : "", entries.items[i]);
    return kf_pool_take(pool, &kept);
}

static void add_words(merger *all, kf_step *merged, const char *likeness, const kf_step *step) {
    kf_pool *pool = all->pool;
    const bool installs = step->kind <= KF_STEP_REBUILD;
    for (size_t i = 0; i < step->words.count; i++) {
        const char *word = step->words.items[i];
        const char *name = installs && !strstr(word, "://") ? kf_name_in(pool, word) : word;
        if ((installs && kf_map_get(&all->settled, name)) ||
            !kf_map_add(pool, &all->words, kf_compose(pool, "%s\n%s", likeness, word)))
            continue;
        KF_APPEND(pool, merged->words, word);
        if (step->kind == KF_STEP_REPLACE || step->kind == KF_STEP_REBUILD)
            kf_map_add(pool, &all->settled, name);
    }
}

static void add_step(merger *all, const kf_step *step) {
    const char *likeness = likeness_of(all->pool, step);
    void **slot = kf_map_at(all->pool, &all->by_likeness, likeness);
    kf_step *merged = *slot;
    if (!merged) {
        *slot = merged = kf_pool_allocate(all->pool, sizeof *merged);
        *merged = *step;
        merged->words = step->kind == KF_STEP_RUN ? step->words : (kf_words){0};
        merged->again.capacity = merged->again.count;
        KF_APPEND(all->pool, all->steps, merged);
    } else if (step->kind <= KF_STEP_REPLACE) {
        for (size_t i = 0; i < step->again.count; i++)
            kf_pool_add_once(all->pool, &merged->again, step->again.items[i]);
    } else if (step->kind == KF_STEP_SET && kf_list_matches("LD_*", step->variable)) {
        merged->value = common_entries(all->pool, merged->value, step->value);
    }
    if (step->kind != KF_STEP_RUN)
        add_words(all, merged, likeness, step);
}

const kf_step *kf_merge_steps(kf_pool *pool, const kf_step_lists *lists) {
    static const kf_step_kind order[] = {
        KF_STEP_UNINSTALL, KF_STEP_CONDA_INSTALL, KF_STEP_CONDA_REINSTALL, KF_STEP_REPLACE,
        KF_STEP_INSTALL,   KF_STEP_UPGRADE,       KF_STEP_REINSTALL,       KF_STEP_REBUILD,
        KF_STEP_RUN,       KF_STEP_SET,           KF_STEP_UNSET,           KF_STEP_PREPEND,
    };
    merger all = {.pool = pool};
    for (size_t k = 0; k < KF_COUNT(order); k++)
        for (size_t i = 0; i < lists->count; i++)
            for (const kf_step *step = lists->items[i]; step; step = step->next)
                if (step->kind == order[k])
                    add_step(&all, step);
    const kf_step *first = NULL;
    for (size_t i = all.steps.count; i-- > 0;) {
        kf_step *step = all.steps.items[i];
        step->next = first;
        first = step->words.count || step->kind == KF_STEP_SET ? step : first;
    }
    return first;
}
