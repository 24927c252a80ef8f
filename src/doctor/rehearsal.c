#include "doctor/rehearsal.h"

#include "catalogue/completion.h"

static bool replaces_a_build(const kf_step *steps) {
    while (steps && steps->kind != KF_STEP_REPLACE)
        steps = steps->next;
    return steps;
}

static void require_all(kf_lock *lock, const kf_words *words, const char *index) {
    for (size_t i = 0; i < words->count; i++) {
        kf_locked *package = kf_lock_require(lock, words->items[i], "");
        if (package && index)
            package->index = index;
    }
}

/* An extension is judged with the framework that stays. */
static kf_lock *lock_of_plan(const kf_examination *exam, const kf_step *steps) {
    const kf_lock_target target = {exam->processor, exam->inventory.is_windows,
                                   .python = kf_python_minor(&exam->location->python)};
    kf_lock *lock = kf_lock_new(exam->pool, "the plan", &target);
    for (; steps; steps = steps->next)
        if (steps->kind <= KF_STEP_REPLACE) {
            require_all(lock, &steps->words, steps->index);
            require_all(lock, &steps->others, NULL);
        }
    for (size_t i = 0; i < exam->packages.count; i++) {
        const kf_package *framework = exam->packages.items[i].package->links_with;
        if (framework && *framework->version &&
            kf_locked_named(lock, exam->packages.items[i].package->name) &&
            !kf_locked_named(lock, framework->name))
            kf_lock_require(lock, kf_compose(exam->pool, "%s==%s", framework->title, framework->version), "");
    }
    kf_complete_lock(lock);
    return lock;
}

/* The list lacks what stays installed, so only a fault of code counts. NULL when there is none. */
static const kf_finding *fault_after(const kf_examination *exam, const kf_step *steps,
                                     kf_diagnoser *diagnose) {
    kf_doctor_request request = {"the plan", .setups = exam->request->setups, .check = exam->request->check,
                                 .is_rehearsal = true};
    KF_APPEND(exam->pool, request.locations, kf_location_of_lock(lock_of_plan(exam, steps), NULL));
    kf_diagnosis after;
    kf_error error;
    if (diagnose(exam->pool, &request, &after, &error) != KF_OK)
        return NULL;
    for (size_t i = 0; i < after.findings.count; i++) {
        const kf_finding *finding = &after.findings.items[i];
        if (finding->is_error && finding->package &&
            (finding->kind == KF_FINDING_NO_CODE || finding->kind == KF_FINDING_DRIVER_TOO_OLD))
            return finding;
    }
    return NULL;
}

void kf_rehearse_plan(kf_examination *exam, size_t first, size_t end, kf_diagnoser *diagnose) {
    kf_plan *plan = &exam->diagnosis->plans.items[exam->diagnosis->plans.count - 1];
    const kf_finding *fault = !exam->request->is_rehearsal && replaces_a_build(plan->steps)
                                  ? fault_after(exam, plan->steps, diagnose)
                                  : NULL;
    if (!fault)
        return;
    *plan = (kf_plan){.installer = plan->installer};
    for (size_t i = first; i < end; i++) {
        kf_finding *finding = &exam->diagnosis->findings.items[i];
        finding->is_planned = false;
        if (replaces_a_build(finding->cure.steps))
            finding->cure = (kf_cure){
                kf_compose(exam->pool, "The nearest published build would not do either. For %s: %s",
                           fault->package, fault->message),
                kf_driver_step_of(exam->pool, finding->cure.steps)};
    }
}
