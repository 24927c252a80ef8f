#include "explain/explain.h"

#include "explain/messages.h"
#include "explain/verdict.h"

enum { MOST_FINDINGS = 3 };

static bool has_role(const kf_answers *answers, kf_bearing role) {
    for (size_t i = 0; i < answers->count; i++)
        if (answers->items[i].role == role)
            return true;
    return false;
}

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

static void add_errors(kf_pool *pool, kf_explanation *explanation, const kf_finding_list *errors) {
    for (size_t i = 0; i < errors->count; i++)
        add_answer(pool, explanation, &(kf_answer){.finding = errors->items[i]});
}

/* What doctor finds comes first, unless the text shows that something else has stopped the program. */
static void choose(kf_pool *pool, kf_explanation *explanation, const kf_answers *answers,
                   const kf_finding_list *errors) {
    if (has_role(answers, KF_BEARING_MISFIT) && errors->count)
        add_errors(pool, explanation, errors);
    else
        add_role(pool, explanation, answers, KF_BEARING_MISFIT);
    add_role(pool, explanation, answers, KF_BEARING_CAUSE);
    add_errors(pool, explanation, errors);
    if (!explanation->findings.count)
        add_role(pool, explanation, answers, KF_BEARING_CODE);
    if (!explanation->findings.count)
        add_role(pool, explanation, answers, KF_BEARING_EFFECT);
    add_role(pool, explanation, answers, KF_BEARING_WARNING);
    for (size_t i = 0; i < answers->count && !explanation->findings.count; i++)
        if (answers->items[i].role == KF_BEARING_HARMLESS)
            KF_APPEND(pool, explanation->notes, answers->items[i].finding.message);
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
    const kf_finding_list errors = kf_judge_reported(pool, &report, explanation);
    kf_fact_add(&report.facts, "build_fits",
                explanation->has_verdict && explanation->verdict < KF_VERDICT_UNKNOWN ? explanation->build
                                                                                      : NULL);
    const kf_answers answers = kf_answer_messages(pool, &report, &code);
    choose(pool, explanation, &answers, &errors);
    const bool has_answer =
        explanation->findings.count || explanation->notes.count || explanation->has_verdict;
    add_notes(pool, &report, explanation);
    for (size_t i = 0; i < explanation->findings.count; i++)
        explanation->findings.items[i].installer.is_windows = report.inventory.is_windows;
    return has_answer;
}
