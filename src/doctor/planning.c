#include "doctor/planning.h"

void kf_add_plan(kf_examination *exam, size_t first, size_t end) {
    kf_finding_list *findings = &exam->diagnosis->findings;
    kf_plan plan = {.installer = exam->installer, .is_whole = true};
    kf_step_lists lists = {0};
    for (size_t i = first; i < end; i++) {
        kf_finding *finding = &findings->items[i];
        finding->is_planned = finding->is_error && kf_has_command(finding->cure.steps);
        plan.is_whole &= finding->is_planned || !finding->is_error;
        if (finding->is_planned)
            KF_APPEND(exam->pool, lists, finding->cure.steps);
    }
    plan.cures = lists.count;
    plan.steps = lists.count == 1 ? lists.items[0] : kf_merge_steps(exam->pool, &lists);
    KF_APPEND(exam->pool, exam->diagnosis->plans, plan);
}
