#include "explain/explain.h"

#include "advice/flags.h"
#include "advice/reasons.h"
#include "base/words.h"
#include "doctor/failures.h"
#include "explain/reported_facts.h"
#include "target/versions.h"

#include <string.h>

enum { LONGEST_LINE = 4096, MOST_FINDINGS = 8 };

static void add_finding(kf_pool *pool, kf_explanation *explanation, kf_finding finding) {
    for (size_t i = 0; i < explanation->findings.count; i++)
        if (strcmp(explanation->findings.items[i].message, finding.message) == 0)
            return;
    if (explanation->findings.count < MOST_FINDINGS)
        KF_APPEND(pool, explanation->findings, finding);
}

static void read_lines(kf_pool *pool, const char *text, kf_explanation *explanation) {
    const char *first = text + strspn(text, " \t\n");
    const char *after = first + strcspn(first, "\n");
    const bool is_alone = !after[strspn(after, " \t\n")];
    for (size_t size; *(text += strspn(text, "\n")) && explanation->findings.count < MOST_FINDINGS;
         text += size) {
        char line[LONGEST_LINE];
        for (size = 0; size + 1 < sizeof line && text[size] && text[size] != '\n'; size++)
            line[size] = text[size];
        line[size] = '\0';
        /* PyTorch adds these hints to every error. */
        if (strstr(line, "TORCH_USE_CUDA_DSA"))
            continue;
        kf_finding finding = kf_explain_message(pool, line);
        if (!finding.message)
            finding = kf_explain_code(pool, line, is_alone, &explanation->cuda_error);
        if (finding.message)
            add_finding(pool, explanation, finding);
    }
}

static kf_cure other_build(kf_pool *pool, const kf_reported *facts, const kf_setups *setups) {
    const kf_wish wish = {facts->family, kf_public_version(pool, facts->version), setups, facts->processor,
                          facts->python, .is_windows = facts->is_windows};
    return kf_other_build(pool, &wish, &facts->present);
}

static kf_result *judge_build(const kf_reported *facts, const kf_setup *setup) {
    if (facts->targets)
        return kf_judge_targets(facts->targets, facts->cuda, setup);
    const kf_build *build = kf_published_build(facts->family, facts->version, facts->cuda,
                                               kf_platform_of(facts->processor, facts->is_windows));
    return build ? kf_judge_build(build, setup) : NULL;
}

/* Without the targets, the CUDA version can still rule a build out. */
static bool judge_toolkit(kf_pool *pool, const kf_reported *facts, const kf_setup *setup,
                          kf_finding *finding) {
    const kf_span toolkits = kf_toolkits_for_gpu(setup->gpu.target.arch);
    const bool is_too_new = !kf_driver_runs_toolkit(&setup->driver, facts->cuda);
    if (!facts->cuda || setup->gpu.target.kind != KF_CODE_SASS ||
        !(is_too_new || (toolkits.newest && facts->cuda > toolkits.newest)))
        return false;
    *finding =
        (kf_finding){is_too_new ? KF_FINDING_DRIVER_TOO_OLD : KF_FINDING_NO_CODE, true,
                     .message = kf_compose(pool, "It was built with CUDA %d, which %s.", facts->cuda / 1000,
                                           is_too_new ? "needs a newer driver" : "cannot target this GPU")};
    return true;
}

/* Gives the finding for a verdict that fails, and otherwise one without a message. */
static kf_finding judge(kf_pool *pool, const kf_reported *facts, const kf_setup *setup,
                        kf_explanation *explanation) {
    kf_result *result = facts->is_cpu_only ? NULL : judge_build(facts, setup);
    kf_finding finding = {0};
    if (facts->is_cpu_only)
        finding = (kf_finding){KF_FINDING_CPU_ONLY, true, .message = "This PyTorch is a CPU-only build."};
    else if (result && result->verdict >= KF_VERDICT_PARTIAL)
        finding = (kf_finding){kf_kind_of_failure(result), true, kf_cause_of_failure(pool, result),
                               .cure = kf_general_cure(pool, result)};
    else if (!result)
        judge_toolkit(pool, facts, setup, &finding);
    explanation->has_verdict |= result || finding.message;
    explanation->verdict = KF_MAX(explanation->verdict, finding.message ? KF_VERDICT_FAILS
                                                        : result        ? result->verdict
                                                                        : KF_VERDICT_NONE);
    kf_result_free(result);
    return finding;
}

/* The verdict says more than the general advice on an error of its kind. */
static void put_first(kf_pool *pool, kf_explanation *explanation, kf_finding finding) {
    const kf_finding_list general = explanation->findings;
    explanation->findings = (kf_finding_list){0};
    add_finding(pool, explanation, finding);
    for (size_t i = 0; i < general.count; i++) {
        kf_finding each = general.items[i];
        each.cure = each.kind == finding.kind ? (kf_cure){0} : each.cure;
        add_finding(pool, explanation, each);
    }
}

static void give_verdict(kf_pool *pool, const kf_reported *facts, kf_explanation *explanation) {
    const kf_setups *setups = &explanation->setups;
    kf_finding failure = {0};
    for (size_t i = 0; i < setups->count && !failure.message; i++) {
        if (kf_driver_misses_gpu(pool, &setups->items[i], &failure)) {
            explanation->has_verdict = true;
            explanation->verdict = KF_VERDICT_FAILS;
            put_first(pool, explanation, failure);
            return;
        }
        failure = judge(pool, facts, &setups->items[i], explanation);
    }
    if (!setups->count && facts->is_cpu_only)
        add_finding(
            pool, explanation,
            (kf_finding){KF_FINDING_CPU_ONLY, true, "This PyTorch is a CPU-only build.",
                         .cure.fix =
                             "Run kernfit doctor in that environment; it prints the command for its GPU."});
    if (!failure.message)
        return;
    if (facts->family) {
        failure.package = facts->name;
        failure.cure = other_build(pool, facts, setups);
    }
    put_first(pool, explanation, failure);
}

static void add_notes(kf_pool *pool, const kf_reported *facts, kf_explanation *explanation) {
    const kf_setup *setup = explanation->setups.count ? explanation->setups.items : NULL;
    const kf_span toolkits = setup && setup->gpu.target.kind == KF_CODE_SASS
                                 ? kf_toolkits_for_target(setup->gpu.target, &setup->driver)
                                 : (kf_span){0};
    if (facts->unread_gpu && !setup)
        KF_APPEND(pool, explanation->notes, kf_compose(pool, "The GPU is not known: %s", facts->unread_gpu));
    const char *past_builds = kf_past_builds_note(pool, facts->family, facts->version);
    if (past_builds && !explanation->has_verdict)
        KF_APPEND(pool, explanation->notes, past_builds);
    if (explanation->has_verdict && explanation->verdict < KF_VERDICT_UNKNOWN)
        KF_APPEND(pool, explanation->notes,
                  "That build has code for this GPU, so any fault lies in another package or in the machine. "
                  "kernfit doctor, run there, looks at both.");
    else if (!explanation->has_verdict && toolkits.oldest && !kf_span_is_empty(toolkits))
        KF_APPEND(
            pool, explanation->notes,
            kf_compose(pool,
                       "Machine code for this GPU and driver comes from CUDA " KF_CUDA_FORMAT
                       " %s. For a verdict, add the output of python -m torch.utils.collect_env, or run "
                       "kernfit doctor there.",
                       KF_CUDA_PARTS(toolkits.oldest),
                       toolkits.newest ? kf_compose(pool, "to %d.x", toolkits.newest / 1000) : "on"));
    else if (!setup && !explanation->findings.count && (facts->driver.cuda || facts->cuda || facts->targets))
        KF_APPEND(pool, explanation->notes,
                  "The text names no GPU. For a verdict, add the output of nvidia-smi, or --gpu.");
}

bool kf_explain(kf_pool *pool, const char *text, const kf_setups *gpus, const kf_driver *driver,
                kf_explanation *explanation) {
    kf_reported facts = kf_read_reported(pool, text);
    *explanation = (kf_explanation){.cuda_error = -1, .driver = driver ? *driver : facts.driver};
    read_lines(pool, text, explanation);
    const bool is_recognised = explanation->findings.count || facts.setups.count || facts.unread_gpu ||
                               facts.driver.cuda || facts.cuda || facts.targets || facts.is_cpu_only ||
                               (gpus->count && *facts.version);
    const kf_setups *known = gpus->count ? gpus : &facts.setups;
    for (size_t i = 0; i < known->count; i++) {
        kf_setup setup = known->items[i];
        setup.driver = explanation->driver;
        facts.processor = setup.processor ? setup.processor : facts.processor;
        KF_APPEND(pool, explanation->setups, setup);
    }
    explanation->build = *facts.version ? kf_compose(pool, "%s %s", facts.name, facts.version) : NULL;
    give_verdict(pool, &facts, explanation);
    add_notes(pool, &facts, explanation);
    for (size_t i = 0; i < explanation->findings.count; i++)
        explanation->findings.items[i].installer.is_windows = facts.is_windows;
    return is_recognised;
}
