/* Writes the containers of modules: NVIDIA's fatbins and AMD's bundles. */
#ifndef KF_REWRITE_CONTAINERS_MODULES_H
#define KF_REWRITE_CONTAINERS_MODULES_H

#include "formats/fatbin.h"
#include "rewrite/plan/plan.h"

/* Fills `headers`, which has one range for each image of the module, with the header of the image's entry. A
 * range stays empty where the entry must be kept as it is: one of another kind than PTX, cubin and LTO, or
 * any entry beside an index, which may refer to the others. */
kf_status kf_fatbin_entry_headers(const kf_plan *plan, size_t module, kf_range *headers, kf_error *error);

/* Adds an entry, after completing its header for this payload. */
void kf_fatbin_add_entry(kf_pieces *entries, uint8_t *header, size_t header_size, kf_payload payload);

/* Fills the module's `content`. */
kf_status kf_fatbin_rebuild(kf_plan *plan, size_t module, kf_error *error);

/* HIP's runtime maps bundles and code objects by the page. */
enum { KF_BUNDLE_ALIGNMENT = 4096 };

/* The size of the bundle at `offset`; 0 when none starts there, as in an object with a section for each
 * target. */
kf_status kf_bundle_measure(kf_range file, uint64_t offset, uint64_t *size, kf_error *error);

/* Fills the module's `content`. A compressed bundle stays compressed. */
kf_status kf_bundle_rebuild(kf_plan *plan, size_t module, kf_error *error);

#endif
