#include "fix/surroundings.h"

#include <string.h>

/* A vendor's wheels move with whatever requires them, and conda's solver keeps the pins of its own packages.
 */
static bool holds_pins(const kf_package *package) {
    return !package->is_vendor && !package->conda_name && !package->is_duplicate;
}

kf_surroundings *kf_surroundings_of(kf_pool *pool, const kf_inventory *inventory, const kf_python *python) {
    kf_surroundings *all = kf_pool_allocate(pool, sizeof *all);
    *all = (kf_surroundings){inventory, .python = python};
    for (size_t p = 0; p < inventory->packages.count; p++) {
        const kf_package *holder = inventory->packages.items[p];
        for (size_t r = 0; r < holder->requirements.count; r++) {
            const kf_requirement *requirement = &holder->requirements.items[r];
            if (requirement->demand == KF_REQUIRED && !requirement->is_renamed && !holder->project) {
                kf_map_add(pool, &all->required, requirement->text);
                kf_map_add(pool, &all->required, requirement->name);
            }
            if (!holds_pins(holder) || !*requirement->versions ||
                (*requirement->extra && requirement->demand == KF_NOT_ASKED))
                continue;
            void **slot = kf_map_at(pool, &all->pins, requirement->name);
            kf_pins *pins = *slot = *slot ? *slot : kf_pool_allocate(pool, sizeof *pins);
            KF_APPEND(pool, *pins, (kf_pin){holder, requirement});
        }
    }
    return all;
}

kf_pins kf_pins_on(const kf_surroundings *surroundings, const char *name) {
    const kf_pins *pins = kf_map_get(&surroundings->pins, name);
    return pins ? *pins : (kf_pins){0};
}

kf_requirement kf_requirement_in(kf_pool *pool, const char *word) {
    kf_package owner = {0};
    if (!strstr(word, "://"))
        kf_inventory_add_requirement(&(kf_inventory){.pool = pool}, &owner, word, NULL);
    return owner.requirements.count ? owner.requirements.items[0] : (kf_requirement){0};
}

const kf_package *kf_package_of_build(kf_pool *pool, const kf_build *build, const kf_python *python) {
    kf_inventory alone = {.pool = pool};
    kf_package *package = kf_inventory_add_package(&alone, build->name, build->version);
    const kf_words lines = kf_requirements_of_build(pool, build);
    for (size_t i = 0; i < lines.count; i++)
        kf_inventory_add_requirement(&alone, package, lines.items[i], &python->variables);
    return package;
}
