#include "fix/cure.h"

const kf_step *kf_step_new(kf_pool *pool, kf_step step) {
    kf_step *copy = kf_pool_allocate(pool, sizeof *copy);
    *copy = step;
    copy->words = (kf_words){0};
    for (size_t i = 0; i < step.words.count; i++)
        KF_APPEND(pool, copy->words, step.words.items[i]);
    return copy;
}

const kf_step *kf_step_for(kf_pool *pool, kf_step_kind kind, const char *word) {
    return kf_step_new(pool, (kf_step){kind, .words = KF_WORDS(word)});
}

const kf_step *kf_step_for_all(kf_pool *pool, kf_step_kind kind, const kf_words *words) {
    return words->count ? kf_step_new(pool, (kf_step){kind, .words = *words}) : NULL;
}

const kf_step *kf_step_to_set(kf_pool *pool, const char *variable, const char *value) {
    return kf_step_new(pool, (kf_step){KF_STEP_SET, .variable = variable, .value = value});
}

const kf_step *kf_step_to_driver(kf_pool *pool, kf_target gpu, int cuda) {
    return kf_step_new(pool, (kf_step){KF_STEP_NEWER_DRIVER, .gpu = gpu, .cuda = cuda});
}

const kf_step *kf_then(kf_pool *pool, const kf_step *first, const kf_step *second) {
    if (!first)
        return second;
    kf_step head = *first;
    head.next = kf_then(pool, first->next, second);
    return kf_step_new(pool, head);
}

bool kf_has_command(const kf_step *steps) {
    while (steps && kf_changes_driver(steps))
        steps = steps->next;
    return steps;
}

bool kf_changes_packages(const kf_step *steps) {
    while (steps && steps->kind > KF_STEP_CONDA_REINSTALL)
        steps = steps->next;
    return steps;
}

const kf_step *kf_driver_step_of(kf_pool *pool, const kf_step *steps) {
    while (steps && !kf_changes_driver(steps))
        steps = steps->next;
    if (!steps)
        return NULL;
    kf_step alone = *steps;
    alone.next = NULL;
    return kf_step_new(pool, alone);
}
