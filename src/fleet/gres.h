/* GPUs as Slurm's generic resources: gpu:a100:4(S:0-1),mps:400. */
#ifndef KF_FLEET_GRES_H
#define KF_FLEET_GRES_H

#include "fleet/gather.h"

/* Whether the text is such a list as sinfo prints it, or its "(null)". */
bool kf_is_gres(const char *text);

/* Whether its last resource lacks the count that sinfo prints, unless a narrow column cuts it off. */
bool kf_gres_is_cut_short(const char *gres);

/* Gathers each type of GPU, under the driver of `seen`. Where a type does not name a model, a feature of the
 * node may. */
kf_status kf_gather_gres(kf_gatherer *gatherer, const kf_origin *origin, const char *gres,
                         const char *features, kf_sighting seen);

#endif
