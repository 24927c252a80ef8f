#include "explain/explain.h"

#include "explain/consultation.h"
#include "explain/messages.h"
#include "explain/verdict.h"

#include <string.h>

enum { MOST_FINDINGS = 3 };

/* A second finding of one kind is nearly always the same fault in other words. */
static void add_answer(kf_pool *pool, kf_explanation *explanation, const kf_answer *answer) {
    for (size_t i = 0; i < explanation->findings.count; i++)
        if (explanation->findings.items[i].kind == answer->finding.kind)
            return;
    if (!explanation->findings.count && answer->others.count) {
        explanation->others = answer->others;
        explanation->decides = answer->decides;
    }
    if (explanation->findings.count < MOST_FINDINGS)
        KF_APPEND(pool, explanation->findings, answer->finding);
}

static void add_role(kf_pool *pool, kf_explanation *explanation, const kf_answers *answers, kf_bearing role) {
    const size_t most = role == KF_BEARING_EFFECT ? explanation->findings.count + 1 : MOST_FINDINGS;
    for (size_t i = 0; i < answers->count && explanation->findings.count < most; i++)
        if (answers->items[i].role == role)
            add_answer(pool, explanation, &answers->items[i]);
}

static void add_found(kf_pool *pool, kf_explanation *explanation, const kf_finding_list *found, bool errors) {
    for (size_t i = 0; i < found->count; i++) {
        const kf_finding *finding = &found->items[i];
        const char *first = explanation->findings.count ? explanation->findings.items[0].package : NULL;
        const bool is_told = !errors && first && finding->package && strcmp(first, finding->package) == 0;
        if (finding->is_error == errors && !is_told)
            KF_APPEND(pool, explanation->findings, *finding);
    }
}

/* A build that does not fit comes first, unless the text shows that something else has stopped the program.
 */
static void choose(kf_pool *pool, kf_explanation *explanation, const kf_answers *answers,
                   const kf_finding_list *found) {
    add_role(pool, explanation, answers, KF_BEARING_MISFIT);
    const bool build_leads = explanation->findings.count && kf_error_count(found);
    if (build_leads) {
        explanation->findings.count = explanation->others.count = 0;
        explanation->decides = NULL;
        add_found(pool, explanation, found, true);
    }
    add_role(pool, explanation, answers, KF_BEARING_CAUSE);
    if (!build_leads)
        add_found(pool, explanation, found, true);
    if (!explanation->findings.count)
        add_role(pool, explanation, answers, KF_BEARING_CODE);
    if (!explanation->findings.count)
        add_role(pool, explanation, answers, KF_BEARING_EFFECT);
    add_role(pool, explanation, answers, KF_BEARING_WARNING);
    add_found(pool, explanation, found, false);
    for (size_t i = 0; i < answers->count && !explanation->findings.count; i++)
        if (answers->items[i].role == KF_BEARING_HARMLESS)
            KF_APPEND(pool, explanation->notes, answers->items[i].finding.message);
}

/* Doctor's findings, or else the failure that only the text can show. */
static kf_finding_list findings_on_builds(kf_pool *pool, const kf_reported *report,
                                          const kf_location *location, kf_explanation *explanation) {
    kf_finding stated = kf_judge_reported(pool, report, explanation);
    const kf_finding_list doctors = kf_consult_doctor(pool, report, location, &explanation->plans);
    for (size_t i = 0; i < doctors.count && stated.package; i++)
        if (doctors.items[i].kind == stated.kind &&
            strncmp(stated.package, doctors.items[i].package, strlen(doctors.items[i].package)) == 0)
            stated = (kf_finding){0};
    kf_finding_list errors = {0};
    if (stated.message) {
        stated.cure = kf_complete_reported_cure(pool, report, location, stated.cure);
        KF_APPEND(pool, errors, stated);
        explanation->plans.count = 0;
    }
    for (size_t i = 0; i < doctors.count && !stated.message; i++) {
        kf_finding error = doctors.items[i];
        const kf_package *package = kf_package_named(&report->inventory, error.package ? error.package : "");
        const char *label = package ? kf_compose(pool, "%s %s", package->title, package->version) : NULL;
        if (label && error.is_error &&
            !(report->setups.count && explanation->build && strcmp(label, explanation->build) == 0))
            error.message = kf_compose(pool, "%s: %s", label, error.message);
        KF_APPEND(pool, errors, error);
    }
    return errors;
}

static void add_notes(kf_pool *pool, const kf_reported *report, kf_explanation *explanation) {
    if (explanation->findings.count)
        return;
    if (report->unread_gpu && !report->setups.count)
        KF_APPEND(pool, explanation->notes, kf_compose(pool, "The GPU is not known: %s", report->unread_gpu));
    if (explanation->has_verdict && explanation->verdict < KF_VERDICT_UNKNOWN)
        KF_APPEND(pool, explanation->notes,
                  "That build has code for this GPU, and the text shows no fault that kernfit knows. "
                  "kernfit doctor, run there, looks at the other packages and at the machine.");
}

bool kf_explain(kf_pool *pool, const char *text, const kf_setups *gpus, const kf_driver *driver,
                kf_explanation *explanation) {
    kf_reported report;
    kf_read_reported(pool, text, gpus, driver, &report);
    const kf_found_code code = kf_find_code(pool, &report.text);
    *explanation = (kf_explanation){code.cuda_error, report.setups, .driver = report.driver};
    const kf_location location = kf_location_of_reported(pool, &report);
    const kf_finding_list errors = findings_on_builds(pool, &report, &location, explanation);
    kf_fact_add(&report.facts, "build_fits",
                explanation->has_verdict && explanation->verdict < KF_VERDICT_UNKNOWN ? explanation->build
                                                                                      : NULL);
    const kf_answers answers = kf_answer_messages(pool, &report, &code);
    for (size_t i = 0; i < answers.count; i++)
        answers.items[i].finding.cure =
            kf_complete_reported_cure(pool, &report, &location, answers.items[i].finding.cure);
    choose(pool, explanation, &answers, &errors);
    const bool has_answer =
        explanation->findings.count || explanation->notes.count || explanation->has_verdict;
    add_notes(pool, &report, explanation);
    for (size_t i = 0; i < explanation->findings.count; i++)
        explanation->findings.items[i].installer.is_windows = report.inventory.is_windows;
    return has_answer;
}
