/* Nodes as slurm.conf, gres.conf and `scontrol show node` give them: NodeName=gpu[01-04] Gres=gpu:a100:4. */
#ifndef KF_FLEET_SLURM_H
#define KF_FLEET_SLURM_H

#include "fleet/gather.h"

/* All zeros before its first line. */
typedef struct kf_slurm {
    bool has_settings;
    const char *default_gres, *default_features; /* from NodeName=DEFAULT; each may be NULL */
} kf_slurm;

bool kf_starts_slurm_node(const char *line);

/* Takes the node or setting that starts at `line`, and sets `*end` to the end of its last line. `*end` is
 * NULL when the line is not Slurm's. Amid a table or a report, only a node is. */
kf_status kf_slurm_read(kf_slurm *slurm, kf_gatherer *gatherer, kf_origin origin, const char *line,
                        bool amid_other, const char **end);


#endif
