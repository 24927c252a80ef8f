/* Machines described in JSON. */
#ifndef KF_FLEET_RECORDS_H
#define KF_FLEET_RECORDS_H

#include "fleet/gather.h"

/* A record of `kernfit devices`, a Kubernetes node, or a list of either. */
kf_status kf_gather_json(kf_gatherer *gatherer, kf_origin origin, const json_t *value);

/* A node of Kubernetes, by its labels and resources. */
kf_status kf_gather_node(kf_gatherer *gatherer, kf_origin origin, const json_t *node);

/* Whether a node of `kubectl describe node` starts at this text. */
bool kf_starts_described_node(const char *text);

/* Gathers that node, and sets `*end` to the end of its last line. */
kf_status kf_gather_described_node(kf_gatherer *gatherer, kf_origin origin, const char *line,
                                   const char **end);

static inline const char *kf_json_member(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

#endif
