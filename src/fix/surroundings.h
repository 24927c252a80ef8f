/* The packages that a cure must leave working, and what they ask of one another. Only their names, versions
 * and requirements count, so the inventory may come from files, a lock file or pasted text. */
#ifndef KF_FIX_SURROUNDINGS_H
#define KF_FIX_SURROUNDINGS_H

#include "catalogue/catalogue.h"
#include "packages/inventory.h"
#include "support/map.h"

/* A requirement that names versions, and the package that has it. */
typedef struct kf_pin {
    const kf_package *holder;
    const kf_requirement *requirement;
} kf_pin;

typedef KF_ARRAY(kf_pin) kf_pins;

typedef struct kf_surroundings {
    const kf_inventory *inventory;
    const kf_python *python;
    kf_map pins;
    kf_map required; /* the text and the name of what packages require, apart from a person's own project */
    bool edits_project; /* so the pins of the person's own project change with it */
    /* Whether an index has other releases of a package, which it has not of one from a folder or a URL. NULL
     * says so of all. */
    bool (*is_from_index)(const kf_inventory *inventory, const kf_package *package);
} kf_surroundings;

/* Both must outlive the result. `python` may be all zeros. */
kf_surroundings *kf_surroundings_of(kf_pool *pool, const kf_inventory *inventory, const kf_python *python);

/* By a normalised name. */
kf_pins kf_pins_on(const kf_surroundings *surroundings, const char *name);

/* A word of a step, taken apart. Its name is NULL when it is no requirement. */
kf_requirement kf_requirement_in(kf_pool *pool, const char *word);

/* A package with the name, version and requirements that a build has for this Python. */
const kf_package *kf_package_of_build(kf_pool *pool, const kf_build *build, const kf_python *python);

#endif
