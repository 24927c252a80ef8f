#include "doctor/checks.h"

#include "doctor/vendors.h"

#include <string.h>

static kf_host_processor processor_asked_about(const kf_doctor_request *request) {
    if (request->machine)
        return kf_this_host_processor();
    return request->setups.count ? request->setups.items[0].processor : KF_HOST_UNKNOWN;
}

static kf_installer installer_of(const kf_examination *exam) {
    size_t by_uv = 0;
    size_t by_pip = 0;
    for (size_t i = 0; i < exam->inventory.packages.count; i++) {
        by_uv += strcmp(exam->inventory.packages.items[i]->installer, "uv") == 0;
        by_pip += strcmp(exam->inventory.packages.items[i]->installer, "pip") == 0;
    }
    kf_installer installer =
        kf_installer_of(exam->pool, exam->location->system.tree, exam->location->prefix,
                        exam->location->python.program, exam->request->is_active, by_uv > by_pip);
    installer.is_windows = exam->inventory.is_windows;
    return installer;
}

static void read_environment(kf_examination *exam, const kf_location *location) {
    const kf_doctor_request *request = exam->request;
    kf_environment *environment = kf_environment_read(exam->pool, location, processor_asked_about(request));
    kf_environment_link(environment, &request->packages,
                        request->setups.count ? kf_target_vendor(request->setups.items[0].gpu.target)
                                              : KF_VENDOR_NVIDIA);
    exam->environment = environment;
    exam->location = &environment->location;
    exam->inventory = environment->inventory;
    exam->processor = environment->processor;
    exam->installer = installer_of(exam);
    for (size_t i = 0; i < environment->uses.count; i++) {
        const kf_use *use = &environment->uses.items[i];
        kf_examination_add(exam,
                           (kf_examined){use->package, use->used, use->linkage, .was_named = use->was_named});
    }
}

static bool can_use_gpu(const kf_examined *examined) {
    return examined->health < KF_HEALTH_CPU_ONLY && !kf_facts_of(examined->package)->is_compiler &&
           examined->package->has_gpu_files;
}

/* PyTorch's Triton, and its extensions for the CPU, are listed only with a problem of their own. */
static bool deserves_line(const kf_examined *examined) {
    const kf_package *package = examined->package;
    if (examined->has_finding || examined->was_named || examined->health == KF_HEALTH_UNKNOWN)
        return true;
    if (kf_facts_of(package)->is_compiler)
        return !package->is_required;
    return !package->links_with || package->framework || package->has_gpu_files;
}

static void conclude(kf_examination *exam) {
    kf_diagnosis *diagnosis = exam->diagnosis;
    for (size_t i = 0; i < exam->packages.count; i++) {
        kf_examined *examined = &exam->packages.items[i];
        if (!deserves_line(examined))
            continue;
        if (!exam->request->setups.count)
            kf_remark(examined, KF_HEALTH_UNKNOWN,
                      "Its code was not checked, since no GPU is usable; --gpu names one.");
        KF_APPEND(exam->pool, diagnosis->packages,
                  (kf_package_health){examined->package->title, examined->package->version, examined->health,
                                      examined->remark, kf_place_in_root(exam),
                                      examined->health == KF_HEALTH_UNKNOWN ? KF_EVIDENCE_NONE
                                                                            : KF_EVIDENCE_FILES});
    }
    for (size_t i = 0; i < exam->inventory.notes.count; i++)
        kf_add_note(exam, exam->inventory.notes.items[i]);
    diagnosis->is_incomplete |= exam->inventory.unread.count > 0;
}

/* What the environments of one subject add up to. */
typedef struct outcome {
    kf_diagnosis *diagnosis;
    bool some_can_use_gpu;
    kf_vendor main_vendor;
    kf_map installed; /* those of the named packages that some environment has */
} outcome;

static bool is_among(const char *name, const kf_words *names) {
    for (size_t i = 0; i < names->count; i++)
        if (names->items[i] == name)
            return true;
    return false;
}

static kf_status examine_location(kf_pool *pool, const kf_doctor_request *request,
                                  const kf_location *location, outcome *sum, kf_error *error) {
    kf_examination exam = {pool, request, .diagnosis = sum->diagnosis};
    read_environment(&exam, location);
    for (size_t i = 0; i < request->packages.count; i++)
        if (!is_among(request->packages.items[i], &exam.environment->absent))
            kf_map_add(pool, &sum->installed, request->packages.items[i]);
    const kf_status status = kf_survey_packages(&exam, error);
    if (status == KF_OK) {
        if (location == request->locations.items)
            kf_check_machine(&exam);
        kf_check_overwritten_files(&exam);
        for (size_t i = 0; i < exam.packages.count; i++) {
            kf_examine_package(&exam, &exam.packages.items[i]);
            sum->some_can_use_gpu |= can_use_gpu(&exam.packages.items[i]);
        }
        conclude(&exam);
    }
    if (exam.survey.files.count)
        sum->main_vendor = kf_main_vendor(&exam.survey);
    kf_survey_free(&exam.survey);
    return status;
}

static kf_status diagnose(kf_pool *pool, const kf_doctor_request *request, kf_diagnosis *diagnosis,
                          kf_vendor *main_vendor, kf_error *error) {
    *diagnosis = (kf_diagnosis){.subject = request->subject, .setups = request->setups};
    outcome sum = {diagnosis, .main_vendor = KF_VENDOR_NVIDIA};
    for (size_t i = 0; i < request->locations.count; i++)
        KF_TRY(examine_location(pool, request, &request->locations.items[i], &sum, error));
    *main_vendor = sum.main_vendor;
    for (size_t i = 0; i < request->packages.count; i++)
        if (!kf_map_get(&sum.installed, request->packages.items[i]))
            return KF_FAIL(error, KF_ERROR_ARGUMENT, "%s is not installed in %s", request->packages.items[i],
                           request->subject);
    /* A CPU-only package beside one that uses the GPU is often meant to be so. */
    for (size_t i = 0; i < diagnosis->findings.count; i++)
        diagnosis->findings.items[i].is_error |=
            !sum.some_can_use_gpu && diagnosis->findings.items[i].kind == KF_FINDING_CPU_ONLY;
    if (!diagnosis->packages.count && !diagnosis->is_incomplete)
        KF_APPEND(
            pool, diagnosis->notes,
            "No package here uses a GPU. If you meant another environment, name it: kernfit doctor ENV.");
    return KF_OK;
}

/* Which vendor an environment is for shows only once its code has been read. */
kf_status kf_diagnose(kf_pool *pool, const kf_doctor_request *request, kf_diagnosis *diagnosis,
                      kf_error *error) {
    kf_vendor main_vendor;
    if (!request->machine || !kf_setups_have_both_vendors(&request->setups))
        return diagnose(pool, request, diagnosis, &main_vendor, error);
    kf_doctor_request narrowed = *request;
    narrowed.has_other_vendor = true;
    narrowed.setups = kf_setups_of_vendor(pool, &request->setups, KF_VENDOR_NVIDIA);
    KF_TRY(diagnose(pool, &narrowed, diagnosis, &main_vendor, error));
    if (main_vendor == KF_VENDOR_NVIDIA)
        return KF_OK;
    narrowed.setups = kf_setups_of_vendor(pool, &request->setups, KF_VENDOR_AMD);
    return diagnose(pool, &narrowed, diagnosis, &main_vendor, error);
}
