#include "image/container.h"

static kf_words words_in(kf_pool *pool, const json_t *array, kf_words words) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            KF_APPEND(pool, words, kf_pool_string(pool, json_string_value(json_array_get(array, i))));
    return words;
}

/* kf_variable takes the first of a name. */
static kf_words reversed(kf_pool *pool, kf_words words) {
    kf_words other = {0};
    for (size_t i = words.count; i--;)
        KF_APPEND(pool, other, words.items[i]);
    return other;
}

kf_words kf_manifest_variables(kf_pool *pool, const kf_manifest *image) {
    const json_t *config = json_object_get(image->configuration, "config");
    return reversed(pool, words_in(pool, json_object_get(config, "Env"), (kf_words){0}));
}
