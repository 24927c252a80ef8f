#include "inputs.h"

#include "gate/image_requirements.h"
#include "gate/package_rules.h"
#include "progress.h"
#include "python.h"
#include "system.h"

#include <string.h>
#include <unistd.h>

static bool take_packages(kf_pool *pool, kf_inputs *inputs) {
    kf_error error;
    return find_python_packages(pool, inputs, &error) == KF_OK || !complain("%s", error.message);
}

bool take_paths(const command_call *call, kf_inputs *inputs) {
    inputs->system = kf_own_system();
    for (size_t i = 0; i < call->operands.count; i++)
        add_operand(call->pool, &inputs->paths, call->operands.items[i]);
    if (inputs->packages.count)
        return take_packages(call->pool, inputs);
    /* People type `kernfit check torch`. */
    const char *first = inputs->paths.count == 1 ? inputs->paths.items[0] : "";
    if (*first && !strpbrk(first, "./") && strcmp(first, "-") != 0 && !kf_tree_has(&kf_this_machine, first))
        complain("if %s is a Python package, use kernfit doctor --package %s, or kernfit %s --package %s",
                 first, first, call->name, first);
    if (inputs->python)
        return !complain("--python needs --package");
    if (!inputs->targets && !inputs->paths.count)
        return !complain("%s needs a file, folder or archive; see kernfit %s --help", call->name, call->name);
    return true;
}

bool end_survey(kf_status status, const kf_error *error, const kf_survey *survey) {
    end_progress();
    if (status != KF_OK)
        return !complain("%s", error->message);
    for (size_t i = 0; i < survey->files.count; i++)
        if (survey->files.items[i].error)
            complain("%s: %s", survey->files.items[i].path, survey->files.items[i].error);
    return true;
}

bool run_survey(kf_inputs *inputs, const kf_questions *questions, kf_survey *survey) {
    kf_error error;
    start_progress(inputs);
    kf_status status = kf_survey_run(inputs, questions, survey, &error);
    if (status == KF_OK && questions->only_vendors_found)
        kf_drop_setups_of_absent_vendors(survey);
    if (status == KF_OK)
        kf_apply_package_rules(survey, inputs, questions->check.strict);
    if (status == KF_OK)
        kf_apply_image_requirements(survey);
    return end_survey(status, &error, inputs->keeps_errors_for_report ? &(kf_survey){0} : survey);
}
