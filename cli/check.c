#include "check_options.h"
#include "commands.h"
#include "fleet.h"
#include "github.h"
#include "inputs.h"
#include "page.h"
#include "probe.h"
#include "report/html.h"
#include "report/json.h"
#include "trial.h"

/* With no GPU to judge against, says why in `preamble` and takes every type. */
static kf_status use_this_machine(check_request *request, kf_text *preamble, kf_error *error) {
    if (request->trial) {
        KF_TRY(probe_for_trial(&request->trial_machine, error));
        kf_setups_add_machine(request->pool, &request->setups, request->trial_machine);
        return KF_OK;
    }
    kf_machine *machine;
    KF_TRY(probe_this_machine(&machine, error));
    kf_setups_add_machine(request->pool, &request->setups, machine);
    if (!machine->device_count) {
        kf_text_add(preamble, "This machine has no usable GPU (%s). ", kf_machine_state_name(machine->state));
        kf_setups_add_all(request->pool, &request->setups);
        request->all_gpus = true;
    }
    kf_text_add(preamble, "%s%s%s", machine->cause, machine->fix[0] ? " " : "", machine->fix);
    kf_machine_free(machine);
    return KF_OK;
}

/* Here --gpu and --driver only narrow what is compared. */
static kf_status use_baseline(check_request *request, kf_text *preamble, kf_error *error) {
    kf_driver oldest = {0};
    if (request->driver)
        KF_TRY(kf_driver_parse(request->driver, &oldest, error));
    KF_TRY(kf_baseline_read(request->pool, request->baseline_path,
                            (kf_baseline_scope){&request->setups, oldest.cuda}, &request->baseline, error));
    request->driver = NULL;
    request->all_gpus = false;
    if (request->baseline.unread)
        kf_text_add(preamble, "The baseline is incomplete: inspect could not read %zu of its files.",
                    request->baseline.unread);
    if (!request->baseline.covers_embedded_ptx)
        kf_text_add(preamble,
                    "%sAn older kernfit made the baseline, so PTX that is embedded as text is not compared. "
                    "Make the baseline again to include it.",
                    preamble->size ? " " : "");
    return kf_baseline_setups(request->pool, &request->baseline, &request->setups, error);
}

static kf_status choose_setups(check_request *request, kf_text *preamble, kf_error *error) {
    const bool is_of_machines = !request->setups.count && !request->baseline_path;
    if (request->fleet_path)
        KF_TRY(use_fleet(request->pool, request->fleet_path, request->driver, &request->fleet,
                         &request->setups, error));
    else if (request->baseline_path)
        KF_TRY(use_baseline(request, preamble, error));
    else if (!request->setups.count && ((!request->claims.text && !request->max_size) || request->trial ||
                                        request->driver || request->jit))
        KF_TRY(use_this_machine(request, preamble, error));
    request->has_both_vendors = is_of_machines && kf_setups_have_both_vendors(&request->setups);
    if (request->fleet.lacks_drivers)
        kf_text_add(preamble,
                    "Where the fleet gives no driver, it is taken to be new enough; --driver names one.");
    KF_TRY(kf_setups_override(&request->setups, request->driver, request->jit, error));
    return request->claims.text
               ? kf_claims_add_setups(request->pool, &request->claims, &request->setups, error)
               : KF_OK;
}

static int print_report(const check_request *request, const kf_check_report *report) {
    if (report->decision->lacks_kernel)
        complain("no kernel matches '%s'; kernfit inspect --kernels lists them", request->kernel);
    if (request->for_github)
        return print_for_github(*report, request->quiet);
    if (request->scheduler)
        return print_for_scheduler(request->scheduler, report);
    kf_text out = {0};
    if (request->json)
        kf_json_write(&out, kf_check_json(report), false);
    else
        kf_report_write_text(&out, report);
    if (request->quiet) {
        if (report->decision->answer != KF_PASSES)
            fputs(kf_text_string(&out), stderr);
        out.size = 0;
    }
    return finish(&out, (int)report->decision->answer);
}

static int report_on(const check_request *request, const kf_survey *survey, const kf_text *preamble) {
    const kf_gate gate = {.policy = request->policy,
                          .fleet = request->fleet_path ? &request->fleet : NULL,
                          .one_machine_is_enough = request->scheduler != 0,
                          .baseline = request->baseline_path ? &request->baseline : NULL,
                          .claims = request->claims.text ? &request->claims : NULL,
                          .max_size = request->max_size};
    const kf_decision decision = kf_decide(request->pool, survey, &gate);
    const kf_inputs *inputs = &request->inputs;
    kf_text subject = {0};
    const kf_words *named = inputs->packages.count ? &inputs->packages : &inputs->paths;
    kf_text_add(&subject, "%s", inputs->targets ? inputs->targets : named->items[0]);
    if (inputs->paths.count + inputs->packages.count > 1)
        kf_text_add(&subject, " and %zu more", inputs->paths.count + inputs->packages.count - 1);
    const kf_check_report report = {
        .survey = survey,
        .decision = &decision,
        .subject = kf_text_string(&subject),
        .preamble = preamble->size ? kf_text_string(preamble) : NULL,
        .overview = request->all_gpus,
        .modules = request->modules,
        .verbose = request->verbose,
        .is_gate = gate.baseline || gate.claims || gate.max_size || gate.policy.denied ||
                   request->gaps.count || request->for_github,
        .style = request->quiet ? (kf_style){0} : output_style(),
        .placement = gate.fleet ? &decision.placement : NULL,
        .comparison = gate.baseline ? &decision.comparison : NULL,
        .claims = gate.claims,
    };
    int exit_status = print_report(request, &report);
    if (request->html_path) {
        kf_text page = {0};
        kf_check_write_html(&page, &report);
        exit_status = write_page(request->html_path, &page) ? exit_status : EXIT_TROUBLE;
    }
    kf_text_free(&subject);
    return exit_status;
}

static int check(check_request *request, kf_text *preamble) {
    kf_error error;
    if (choose_setups(request, preamble, &error) != KF_OK)
        return complain("%s", error.message);
    const kf_questions questions = {
        .setups = request->setups.items,
        .setup_count = request->setups.count,
        .only_vendors_found = request->all_gpus || request->has_both_vendors,
        .check = {.strict = request->strict,
                  .kernel = request->kernel,
                  .gaps = request->gaps.items,
                  .gap_count = request->gaps.count,
                  .find_stubs = request->inputs.deep},
        .loads = request->modules,
        .images = request->modules || request->max_size,
        .downloads = request->max_size ? KF_FOR_A_DECISION : KF_NO_EFFORT,
        .without_advice = request->all_gpus && !request->json && !request->verbose && !request->modules &&
                          !request->html_path,
        .with_cuda_compat = !request->trial,
        .try_load = request->trial ? try_load : NULL,
        .try_context = request->trial_machine,
    };
    kf_survey survey;
    const bool is_ready =
        run_survey(&request->inputs, &questions, &survey) &&
        (!request->claims.text || kf_claims_check(&request->claims, &survey, &error) == KF_OK ||
         !complain("%s", error.message));
    const int status = is_ready ? report_on(request, &survey, preamble) : EXIT_TROUBLE;
    kf_survey_free(&survey);
    return status;
}

int run_check(command_call *call) {
    check_request request = {.pool = call->pool};
    kf_text preamble = {0};
    const int status = read_check_options(call, &request) ? check(&request, &preamble) : call->status;
    kf_text_free(&preamble);
    free_check_request(&request);
    return status;
}
