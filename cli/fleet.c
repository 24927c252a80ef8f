#include "fleet.h"

#include "command.h"
#include "report/json.h"

kf_status use_fleet(kf_pool *pool, const char *path, const char *driver, kf_fleet *fleet, kf_setups *setups,
                    kf_error *error) {
    KF_TRY(kf_fleet_read(pool, path, driver, fleet, error));
    for (size_t i = 0; i < fleet->setups.count; i++)
        KF_APPEND(pool, *setups, fleet->setups.items[i]);
    return KF_OK;
}

static kf_status write_for(kf_text *out, scheduler kind, const kf_placement *placement, kf_error *error) {
    if (kind == SLURM) {
        KF_TRY(kf_text_add_slurm_exclude(out, placement, error));
        kf_text_add(out, "\n");
        return KF_OK;
    }
    json_t *affinity;
    KF_TRY(kf_kubernetes_affinity(placement, &affinity, error));
    kf_json_write(out, affinity, true);
    return KF_OK;
}

int print_for_scheduler(scheduler kind, const kf_check_report *report) {
    const kf_placement *placement = report->placement;
    if (report->decision->is_unreadable)
        return (int)report->decision->answer;
    kf_text out = {0};
    kf_error error;
    const kf_status status = write_for(&out, kind, placement, &error);
    if (status != KF_OK) {
        complain("%s", error.message);
        return status == KF_ERROR_NO_IMAGE ? (int)report->decision->answer : EXIT_TROUBLE;
    }
    kf_text summary = {0};
    kf_text_add_placement(&summary, placement);
    if (placement->excluded.count)
        complain("of the fleet's machines, %s", kf_text_string(&summary));
    if (report->preamble)
        complain("%s", report->preamble);
    kf_text_free(&summary);
    return finish(&out, (int)report->decision->answer);
}
