/* What NVIDIA's container toolkit makes of an image when it starts it. */
#include "doctor/container.h"

#include "base/limits.h"
#include "gate/image_requirements.h"
#include "loader/container_driver.h"
#include "target/gpu_facts.h"
#include "target/versions.h"

#include <stdlib.h>

#define CAPABILITIES "NVIDIA_DRIVER_CAPABILITIES"
#define ALL_CAPABILITIES "compute compat32 graphics utility video display ngx"

static void add(kf_examination *exam, bool is_error, const char *message, kf_cure cure) {
    kf_add_finding(exam, NULL, (kf_finding){KF_FINDING_CONTAINER, is_error, message, .cure = cure});
}

static const char *machine_in_words(kf_pool *pool, const kf_examination *exam, const kf_setup *setup) {
    if (exam->request->setups.count == 1)
        return "this GPU and driver";
    return *setup->gpu.name
               ? setup->gpu.name
               : kf_pool_string(pool, kf_gpu_capability(&setup->gpu, (char[KF_TARGET_NAME_SIZE]){0}));
}

static void check_requirements(kf_examination *exam, bool code_runs) {
    kf_pool *pool = exam->pool;
    const kf_setup *worst_setup = NULL;
    kf_unmet worst = {0};
    for (size_t i = 0; i < exam->request->setups.count && !worst.is_certain; i++) {
        const kf_setup *setup = &exam->request->setups.items[i];
        const kf_unmet unmet = kf_unmet_requirement(pool, &exam->location->system.variables, setup);
        worst_setup = unmet.variable ? setup : worst_setup;
        worst = unmet.variable ? unmet : worst;
    }
    if (!worst_setup)
        return;
    kf_cure cure = {"Lift the condition.", kf_step_to_set(pool, "NVIDIA_DISABLE_REQUIRE", "1")};
    if (!code_runs && worst.cuda)
        cure = (kf_cure){NULL, kf_step_to_driver(pool, worst_setup->gpu.target, worst.cuda)};
    add(exam, worst.is_certain,
        kf_unmet_in_words(pool, &worst, machine_in_words(pool, exam, worst_setup), code_runs), cure);
}

static kf_cure cure_for_forced(const kf_examination *exam, const kf_own_driver *driver) {
    kf_pool *pool = exam->pool;
    kf_cure cure = {
        .fix =
            "Take that folder out of the loader's path. NVIDIA's toolkit adds cuda-compat where it helps."};
    if (driver->is_by_variable) {
        const kf_words folders = kf_pool_split(pool, kf_setting(exam, "LD_LIBRARY_PATH"), ":;");
        const char *rest = "";
        for (size_t i = 0; i < folders.count; i++)
            if (!kf_tree_stat(kf_tree_of(exam), kf_pool_join(pool, folders.items[i], "libcuda.so.1")).size)
                rest = kf_compose(pool, "%s%s%s", rest, *rest ? ":" : "", folders.items[i]);
        cure.steps = kf_step_to_set(pool, "LD_LIBRARY_PATH", rest);
        return cure;
    }
    kf_words files = kf_tree_glob(pool, kf_tree_of(exam), "/etc", "ld.so.conf.d/*.conf");
    kf_words command = {0};
    KF_APPEND(pool, files, "/etc/ld.so.conf");
    KF_APPEND(pool, command, "sed");
    KF_APPEND(pool, command, "-i");
    KF_APPEND(pool, command, kf_compose(pool, "\\#^ *%s#d", driver->folder));
    for (size_t i = 0; i < files.count; i++)
        if (strstr(kf_tree_peek(pool, kf_tree_of(exam), files.items[i], KF_MIB), driver->folder))
            KF_APPEND(pool, command, files.items[i]);
    cure.steps = kf_then(pool, kf_step_for_all(pool, KF_STEP_RUN, &command),
                         kf_step_for(pool, KF_STEP_RUN, "ldconfig"));
    return cure;
}

/* The error of the first call to CUDA, with the image's libcuda over this kernel module; 0 for none. */
static int error_with(const kf_own_driver *own, const kf_setup *setup) {
    const char *version =
        kf_file_name(own->path) + KF_MIN(strlen("libcuda.so."), strlen(kf_file_name(own->path)));
    const int branch = (int)strtol(version, NULL, 10);
    const int node = kf_driver_branch(&setup->driver);
    if (strcmp(version, setup->driver.version) == 0)
        return 0;
    bool is_listed = !own->compat.branch_count && node <= branch;
    for (size_t i = 0; i < own->compat.branch_count; i++)
        is_listed |= own->compat.branches[i] == node;
    if (!is_listed && node != branch)
        return 803;
    return kf_gpu_market(&setup->gpu) == KF_MARKET_CONSUMER ? 804 : 0;
}

static void check_forced_driver(kf_examination *exam) {
    kf_pool *pool = exam->pool;
    const kf_own_driver own = kf_own_driver_of(pool, &exam->location->system);
    if (!own.folder)
        return;
    const char *cause = kf_compose(pool, "The image's %s puts %s before the node's own libcuda.",
                                   own.is_by_variable ? "LD_LIBRARY_PATH" : "ld.so.conf", own.path);
    if (strstr(own.path, "/stubs/")) {
        add(exam, true,
            kf_compose(pool, "%s That is the toolkit's stub, so CUDA fails with error 34.", cause),
            cure_for_forced(exam, &own));
        return;
    }
    for (size_t i = 0; i < exam->request->setups.count; i++) {
        const kf_setup *setup = &exam->request->setups.items[i];
        const int failure = setup->driver.cuda ? error_with(&own, setup) : 0;
        if (!failure)
            continue;
        add(exam, true,
            failure == 803
                ? kf_compose(pool, "%s It does not work with driver %d, so CUDA fails with error 803.", cause,
                             kf_driver_branch(&setup->driver))
                : kf_compose(pool, "%s It serves only data-centre GPUs, so CUDA fails with error 804.",
                             cause),
            cure_for_forced(exam, &own));
        return;
    }
    add(exam, false,
        kf_compose(pool, "%s On a node with a newer driver than that, CUDA fails with error 803.", cause),
        cure_for_forced(exam, &own));
}

/* As libnvidia-container groups the driver's libraries. */
static const char *capability_of(const char *library) {
    static const char *const groups[][2] = {
        {"compute", "libcuda.so* libnvidia-ptxjit* libnvidia-nvvm.* libnvidia-opencl.*"},
        {"utility", "libnvidia-ml.* libnvidia-cfg.*"},
        {"video", "libnvcuvid.* libnvidia-encode.* libnvidia-opticalflow.*"},
        {"graphics", "libnvoptix.* libnvidia-rtcore.* libnvidia-fbc.* libEGL_nvidia.* libGLX_nvidia.*"},
    };
    for (size_t i = 0; i < KF_COUNT(groups); i++)
        if (kf_list_matches(groups[i][1], library))
            return groups[i][0];
    return NULL;
}

typedef struct granting {
    kf_words granted;
    const char *lack; /* the first, in words */
} granting;

static void need(kf_pool *pool, granting *in, const char *user, const char *library) {
    const char *capability = capability_of(library);
    const size_t before = in->granted.count;
    if (capability)
        kf_pool_add_once(pool, &in->granted, capability);
    if (in->granted.count > before && !in->lack)
        in->lack = kf_compose(pool, "%s needs %s, which the node adds only when " CAPABILITIES " has %s.",
                              user, library, capability);
}

static void need_for_package(const kf_examination *exam, granting *in, const kf_examined *examined) {
    if (examined->package->has_gpu_files)
        need(exam->pool, in, examined->package->title, "libcuda.so.1");
    for (size_t l = 0; l < examined->linkage.links.count; l++) {
        const kf_link *link = &examined->linkage.links.items[l];
        if (!link->path || link->is_optional)
            continue;
        const kf_words needed = kf_loader_read(exam->inventory.loader, link->path)->needed;
        for (size_t n = 0; n < needed.count; n++)
            need(exam->pool, in, kf_file_name(link->path), needed.items[n]);
    }
}

static void check_capabilities(kf_examination *exams, size_t count) {
    kf_examination *exam = &exams[count - 1];
    kf_pool *pool = exam->pool;
    const char *set = kf_setting(exam, CAPABILITIES);
    if (!set && kf_is_legacy_image(&exam->location->system.variables))
        return;
    const kf_words asked = kf_pool_split(pool, set && *set ? set : "compute,utility", ", ");
    granting in = {0};
    for (size_t i = 0; i < asked.count; i++)
        if (strcmp(asked.items[i], "all") == 0)
            return;
    for (size_t i = 0; i < asked.count; i++) {
        if (kf_list_matches(ALL_CAPABILITIES, asked.items[i]))
            kf_pool_add_once(pool, &in.granted, asked.items[i]);
        else
            in.lack = kf_compose(
                pool, CAPABILITIES " has %s, which is no capability, so the container does not start.",
                asked.items[i]);
    }
    for (size_t e = 0; e < count; e++)
        for (size_t p = 0; p < exams[e].packages.count; p++)
            need_for_package(&exams[e], &in, &exams[e].packages.items[p]);
    const char *value = "";
    for (size_t i = 0; i < in.granted.count; i++)
        value = kf_compose(pool, "%s%s%s", value, i ? "," : "", in.granted.items[i]);
    if (in.lack)
        add(exam, true,
            kf_compose(pool,
                       "%s That holds under NVIDIA's legacy hook; CDI adds all of the driver's libraries.",
                       in.lack),
            (kf_cure){"Ask for what it needs.", kf_step_to_set(pool, CAPABILITIES, value)});
}

void kf_check_container(kf_examination *exams, size_t last) {
    kf_examination *exam = &exams[last];
    if (!kf_tree_of(exam)->container)
        return;
    size_t first = last;
    while (first && kf_tree_of(&exams[first - 1]) == kf_tree_of(exam))
        first--;
    kf_check_entry_point(exams + first, last + 1 - first);
    const kf_setups *setups = &exam->request->setups;
    if (!setups->count || kf_target_vendor(setups->items[0].gpu.target) != KF_VENDOR_NVIDIA)
        return;
    check_requirements(exam, kf_diagnosis_exit_status(exam->diagnosis) == 0);
    check_forced_driver(exam);
    check_capabilities(exams + first, last + 1 - first);
}
