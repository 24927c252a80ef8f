/* Where an installed package came from, and whether it can be built again from there. */
#ifndef KF_DOCTOR_SOURCES_H
#define KF_DOCTOR_SOURCES_H

#include "fix/cure.h"
#include "packages/inventory.h"

/* Of a package that is from no index, by its direct_url.json. */
typedef struct kf_origin {
    const char *url; /* as an installer takes it; NULL for a package from an index */
    bool is_editable;
} kf_origin;

kf_origin kf_origin_of(const kf_inventory *inventory, const kf_package *package);
bool kf_is_from_index(const kf_inventory *inventory, const kf_package *package);

/* Whether it is a wheel that was made for publishing, and not where it is installed. */
bool kf_is_published_binary(const kf_inventory *inventory, const kf_package *package);

/* The channel that conda took it from, as -c takes it; NULL when that is not known. */
const char *kf_channel_of(const kf_inventory *inventory, const kf_package *package);

/* A row of data/rebuilds.toml, which explains the members. */
typedef struct kf_rebuild {
    const char *names, *versions;
    const char *cuda_option, *hip_option, *forced_by;
} kf_rebuild;

/* All zeros for a package that has no row. */
const kf_rebuild *kf_rebuild_of(const kf_package *package);

/* Completes a step that has the settings of a build. NULL when the package has no source to build. */
const kf_step *kf_step_to_rebuild(const kf_inventory *inventory, const kf_package *package, kf_step step);

#endif
