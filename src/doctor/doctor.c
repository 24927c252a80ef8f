#include "doctor/examination.h"

#include "doctor/vendors.h"
#include "loader/gpu_libraries.h"
#include "packages/prefix.h"
#include "packages/windows_prefix.h"

#include <string.h>

static uint16_t machine_of_python(kf_examination *exam) {
    kf_loaded python = {0};
    if (exam->request->python.program)
        kf_loaded_read(exam->request->python.program, true, &python, NULL);
    const uint16_t machine = python.machine;
    kf_loaded_free(&python);
    return machine;
}

static kf_host_processor processor_asked_about(kf_examination *exam) {
    const kf_doctor_request *request = exam->request;
    if (request->machine)
        return kf_this_host_processor();
    if (request->setups.count && request->setups.items[0].processor)
        return request->setups.items[0].processor;
    return exam->inventory.is_windows ? KF_HOST_X86_64 : kf_processor_of_machine(machine_of_python(exam));
}

static void take_inventory(kf_examination *exam) {
    const kf_doctor_request *request = exam->request;
    kf_inventory *inventory = &exam->inventory;
    kf_python python = request->python;
    if (!python.variables.count)
        kf_python_assume_variables(exam->pool, &python, exam->processor);
    kf_inventory_add_python(inventory, &python);
    if (request->prefix)
        kf_inventory_add_conda(inventory, request->prefix);
    kf_package *loose = request->loose
                            ? kf_inventory_add_loose(inventory, kf_file_name(request->loose), request->loose)
                            : NULL;
    for (size_t i = 0; loose && i < request->running.count; i++)
        if (!kf_is_driver_library(kf_file_name(request->running.items[i])))
            kf_inventory_add_asset(inventory, loose, request->running.items[i]);
    kf_inventory_connect(inventory);
    size_t by_uv = 0;
    size_t by_pip = 0;
    for (size_t i = 0; i < inventory->packages.count; i++) {
        by_uv += strcmp(inventory->packages.items[i]->installer, "uv") == 0;
        by_pip += strcmp(inventory->packages.items[i]->installer, "pip") == 0;
    }
    exam->installer = kf_installer_of(exam->pool, request->system.tree, request->prefix, python.program,
                                      request->is_active, by_uv > by_pip);
    exam->installer.is_windows = inventory->is_windows;
}

static kf_status choose_packages(kf_examination *exam, kf_error *error) {
    const kf_words *names = &exam->request->packages;
    kf_packages named = {0};
    for (size_t i = 0; i < names->count; i++) {
        const kf_packages called = kf_packages_called(&exam->inventory, names->items[i]);
        if (!called.count)
            return KF_FAIL(error, KF_ERROR_ARGUMENT, "%s is not installed in %s", names->items[i],
                           exam->request->subject);
        for (size_t c = 0; c < called.count; c++)
            KF_APPEND(exam->pool, named, kf_whole_of(called.items[c]));
    }
    kf_packages chosen = kf_packages_chosen(&exam->inventory, names->count ? &named : NULL);
    /* A package that was named gets a line even without GPU code, unless it brought one that has some. */
    const bool found_none = !chosen.count;
    for (size_t i = 0; found_none && i < named.count; i++)
        KF_APPEND(exam->pool, chosen, named.items[i]);
    for (size_t i = 0; i < chosen.count; i++) {
        kf_package *package = chosen.items[i];
        kf_examination_add(
            exam, (kf_examined){package, kf_packages_used_by(&exam->inventory, package),
                                .was_named = package->is_folder || kf_packages_include(&named, package)});
    }
    return KF_OK;
}

static void link_packages(kf_examination *exam) {
    const kf_doctor_request *request = exam->request;
    kf_linker linker = {.inventory = &exam->inventory,
                        .python = request->python.program,
                        .running = request->running,
                        .vendor = request->setups.count
                                      ? kf_target_vendor(request->setups.items[0].gpu.target)
                                      : KF_VENDOR_NVIDIA};
    kf_linker_open(&linker);
    for (size_t i = 0; i < exam->packages.count; i++)
        exam->packages.items[i].linkage = kf_link_package(&linker, exam->packages.items[i].package);
    kf_linker_close(&linker);
}

/* An extension cannot be better than the framework that it links with, whose cure may well cure it too. */
static void check_framework_health(kf_examination *exam, kf_examined *examined) {
    const kf_examined *framework = kf_examined_as(exam, examined->package->links_with);
    if (framework && framework->health >= KF_HEALTH_CPU_ONLY)
        kf_remark(examined, framework->health,
                  kf_compose(exam->pool, "It needs %s, which is %s.", framework->package->title,
                             kf_health_name(framework->health)));
}

/* Causes come before their effects, and the first error ends a package's examination. */
static void examine(kf_examination *exam, kf_examined *examined) {
    static void (*const checks[])(kf_examination *, kf_examined *) = {
        kf_check_processor,    check_framework_health, kf_check_cpu_only,  kf_check_framework_version,
        kf_check_bitsandbytes, kf_check_device_code,   kf_check_libraries, kf_check_symbols,
        kf_check_compilers,    kf_check_requirements,
    };
    /* Another build of PyTorch brings its own Triton. */
    const kf_examined *torch = kf_torch_that_brought(exam, examined);
    examined->is_settled |= torch && torch->health >= KF_HEALTH_CPU_ONLY;
    for (size_t i = 0; i < KF_COUNT(checks) && !examined->is_settled; i++)
        checks[i](exam, examined);
}

static bool can_use_gpu(const kf_examination *exam, const kf_examined *examined) {
    return examined->health < KF_HEALTH_CPU_ONLY && kf_family_of(examined->package) != KF_FAMILY_TRITON &&
           kf_has_gpu_files(&exam->inventory, examined->package);
}

/* A CPU-only package beside one that uses the GPU is often meant to be so. */
static void weigh_cpu_only(kf_examination *exam) {
    bool some_can = false;
    for (size_t i = 0; i < exam->packages.count; i++)
        some_can |= can_use_gpu(exam, &exam->packages.items[i]);
    for (size_t i = 0; i < exam->diagnosis->findings.count; i++)
        exam->diagnosis->findings.items[i].is_error |=
            !some_can && exam->diagnosis->findings.items[i].kind == KF_FINDING_CPU_ONLY;
}

/* PyTorch's Triton, and its extensions for the CPU, are listed only with a problem of their own. */
static bool deserves_line(const kf_examination *exam, const kf_examined *examined) {
    const kf_package *package = examined->package;
    if (examined->has_finding || examined->was_named || examined->health == KF_HEALTH_UNKNOWN)
        return true;
    if (kf_family_of(package) == KF_FAMILY_TRITON)
        return !package->is_required;
    return !package->links_with || package->framework || kf_has_gpu_files(&exam->inventory, package);
}

static void conclude(kf_examination *exam) {
    kf_diagnosis *diagnosis = exam->diagnosis;
    weigh_cpu_only(exam);
    for (size_t i = 0; i < exam->packages.count; i++) {
        kf_examined *examined = &exam->packages.items[i];
        if (!deserves_line(exam, examined))
            continue;
        if (!exam->request->setups.count)
            kf_remark(examined, KF_HEALTH_UNKNOWN,
                      "Its code was not checked, since no GPU is usable; --gpu names one.");
        KF_APPEND(exam->pool, diagnosis->packages,
                  (kf_package_health){examined->package->title, examined->package->version, examined->health,
                                      examined->remark});
    }
    for (size_t i = 0; i < exam->inventory.notes.count; i++)
        kf_pool_add_once(exam->pool, &diagnosis->notes, exam->inventory.notes.items[i]);
    if (!diagnosis->packages.count)
        KF_APPEND(
            exam->pool, diagnosis->notes,
            "No package here uses a GPU. If you meant another environment, name it: kernfit doctor ENV.");
}

static kf_status diagnose(kf_pool *pool, const kf_doctor_request *request, kf_diagnosis *diagnosis,
                          kf_vendor *main_vendor, kf_error *error) {
    *diagnosis = (kf_diagnosis){.subject = request->subject, .setups = request->setups};
    kf_examination exam = {pool, request, diagnosis, .inventory = {.pool = pool}};
    exam.inventory.is_windows = kf_is_windows_python(&request->python) ||
                                (request->loose && kf_list_matches("*.exe *.dll", request->loose));
    exam.processor = processor_asked_about(&exam);
    take_inventory(&exam);
    KF_TRY(choose_packages(&exam, error));
    link_packages(&exam);
    const kf_status status = kf_survey_packages(&exam, error);
    if (status == KF_OK) {
        kf_check_machine(&exam);
        kf_check_overwritten_files(&exam);
        for (size_t i = 0; i < exam.packages.count; i++)
            examine(&exam, &exam.packages.items[i]);
        conclude(&exam);
    }
    *main_vendor = kf_main_vendor(&exam.survey);
    kf_survey_free(&exam.survey);
    return status;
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
