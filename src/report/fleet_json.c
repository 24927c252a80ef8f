#include "report/check.h"

#include "report/survey.h"

static json_t *unjudged_json(const kf_fleet *fleet) {
    json_t *groups = json_array();
    for (size_t i = 0; i < fleet->unjudged.count; i++) {
        const kf_unjudged *group = &fleet->unjudged.items[i];
        kf_json_append(groups, json_pack("{so so so}", "state", kf_json_text(group->state), "cause",
                                         kf_json_text(*group->cause ? group->cause : NULL), "hosts",
                                         kf_json_words(&group->hosts)));
    }
    return groups;
}

static json_t *slurm_json(const kf_placement *placement) {
    kf_text list = {0};
    const bool named = kf_text_add_slurm_exclude(&list, placement, NULL) == KF_OK;
    json_t *value = kf_json_text(named ? kf_text_string(&list) : NULL);
    kf_text_free(&list);
    return value;
}

static json_t *affinity_json(const kf_placement *placement) {
    json_t *affinity;
    const kf_status status = kf_kubernetes_affinity(placement, &affinity, NULL);
    return status == KF_OK ? affinity : json_null();
}

json_t *kf_fleet_json(const kf_placement *placement) {
    return json_pack("{sI so so so so so}", "machines", (json_int_t)placement->fleet->hosts.count, "running",
                     kf_json_words(&placement->running), "excluded", kf_json_words(&placement->excluded),
                     "unjudged", unjudged_json(placement->fleet), "slurm_exclude", slurm_json(placement),
                     "kubernetes_affinity", affinity_json(placement));
}
