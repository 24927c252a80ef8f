#include "doctor/other_build.h"

#include "packages/requirement.h"
#include "packages/version.h"
#include "target/versions.h"

#include <string.h>

const char *kf_public_version(kf_pool *pool, const char *version) {
    return kf_pool_copy(pool, version, strcspn(version, "+"));
}

const char *kf_companion_of_torch(kf_pool *pool, const kf_companion *companion, const char *torch_version) {
    const long minor = kf_version_part(torch_version, 1);
    /* Those for PyTorch 2.0 are one fix ahead. */
    const long fix = kf_version_part(torch_version, 2) + (minor == 0);
    if (!kf_version_meets(torch_version, companion->in_step_with) || strstr(torch_version, "dev"))
        return companion->name;
    return kf_compose(pool, "%s==%d.%ld.%ld", companion->name, companion->major,
                      minor + companion->minor_ahead, fix);
}

const char *kf_index_of_build(kf_pool *pool, const kf_framework *framework, const char *variant,
                              const char *version) {
    return framework && kf_list_matches(framework->index_builds, variant)
               ? kf_compose(pool, "%s/%s%s", framework->index, strstr(version, "dev") ? "nightly/" : "",
                            variant)
               : NULL;
}

int kf_oldest_gpu(const kf_setups *setups) {
    int oldest = 0;
    for (size_t i = 0; i < setups->count; i++) {
        const kf_target gpu = setups->items[i].gpu.target;
        if (gpu.kind == KF_CODE_SASS && (!oldest || gpu.arch < oldest))
            oldest = gpu.arch;
    }
    return oldest;
}

const char *kf_wheel_for_old_gpus(kf_pool *pool, const kf_cuda_library *library, int cuda_major,
                                  const kf_setups *setups) {
    const kf_library_limit *limit = library ? kf_limit_of_library(library->stem, cuda_major) : NULL;
    const int oldest = kf_oldest_gpu(setups);
    return limit && oldest && oldest < limit->oldest_gpu
               ? kf_wheel_requirement(pool, library, cuda_major, oldest)
               : NULL;
}

static const char *companion_for(kf_pool *pool, kf_present_companion installed, const kf_wish *wish,
                                 const kf_suited_build *pick) {
    const char *name = installed.facts->name;
    const char *matching = kf_companion_of_torch(pool, installed.facts, pick->version);
    const bool keeps = matching == name && strcmp(pick->version, wish->version) == 0 &&
                       (kf_version_meets(installed.version, installed.facts->accepts_any_torch) ||
                        strstr(installed.version, "dev"));
    return keeps ? kf_compose(pool, "%s==%s", name, kf_public_version(pool, installed.version)) : matching;
}

/* The builds have one name, and the index decides among them. */
static const kf_step *from_other_index(kf_pool *pool, const kf_framework *framework, const kf_wish *wish,
                                       const kf_present *present, const kf_suited_build *pick) {
    char name[KF_LISTED_WORD_SIZE];
    kf_step step = {KF_STEP_REPLACE,
                    .index = pick->is_on_pypi
                                 ? NULL
                                 : kf_index_of_build(pool, framework, pick->build->variant, pick->version)};
    KF_APPEND(pool, step.words,
              kf_compose(pool, "%s==%s", kf_framework_name(framework, name), pick->version));
    for (size_t i = 0; i < present->companions.count; i++)
        KF_APPEND(pool, step.words, companion_for(pool, present->companions.items[i], wish, pick));
    return kf_step_new(pool, step);
}

/* The build, with the extras that bring NVIDIA's libraries. */
static kf_words requirements_of_build(kf_pool *pool, const kf_framework *framework,
                                      const kf_suited_build *pick) {
    const kf_build *build = pick->build;
    char name[KF_LISTED_WORD_SIZE];
    char project[KF_PYTHON_NAME_SIZE];
    kf_python_name_read(build->variant, project);
    const kf_framework_release *release = kf_framework_release_of(build->cuda ? project : "", pick->version);
    const char *extras = framework->needs_plug_in ? build->variant : release->extras;
    kf_words all = {0};
    KF_APPEND(pool, all,
              kf_compose(pool, "%s%s==%s",
                         framework->needs_plug_in ? kf_framework_name(framework, name) : build->variant,
                         extras ? kf_compose(pool, "[%s]", extras) : "", pick->version));
    if (release->beside)
        KF_APPEND(pool, all, release->beside);
    return all;
}

/* Builds under other names share their files, so the old ones go first. */
static const kf_step *under_other_name(kf_pool *pool, const kf_framework *framework, const kf_wish *wish,
                                       const kf_present *present, const kf_suited_build *pick) {
    kf_words packages = requirements_of_build(pool, framework, pick);
    const char *stems = framework->unbounded;
    for (char stem[KF_LISTED_WORD_SIZE]; kf_next_listed(&stems, stem);) {
        const char *older =
            kf_wheel_for_old_gpus(pool, kf_cuda_library_named(kf_compose(pool, "lib%s", stem)),
                                  pick->build->cuda / 1000, wish->setups);
        if (older)
            KF_APPEND(pool, packages, older);
    }
    kf_words obsolete = {0};
    for (size_t i = 0; i < present->distributions.count; i++) {
        const char *each = present->distributions.items[i];
        const bool serves_all_builds = framework->needs_plug_in && (kf_list_matches(framework->names, each) ||
                                                                    kf_list_matches(framework->parts, each));
        if (!serves_all_builds)
            KF_APPEND(pool, obsolete, each);
    }
    return kf_then(pool, kf_step_for_all(pool, KF_STEP_UNINSTALL, &obsolete),
                   kf_step_for_all(pool, KF_STEP_INSTALL, &packages));
}

static kf_cure without_a_build(kf_pool *pool, const kf_wish *wish) {
    kf_setups updated = {0};
    for (size_t i = 0; i < wish->setups->count; i++)
        KF_APPEND(pool, updated, (kf_setup){.gpu = wish->setups->items[i].gpu});
    kf_wish later = *wish;
    later.setups = &updated;
    const kf_suited_build pick = kf_choose_build(&later);
    const kf_target gpu = updated.count ? updated.items[0].gpu.target : (kf_target){0};
    if (pick.build && pick.build->cuda)
        return (kf_cure){"No published build runs on this GPU under this driver. Under a newer one, kernfit "
                         "doctor names a build.",
                         kf_step_to_driver(pool, gpu, pick.build->cuda)};
    return (kf_cure){
        kf_compose(
            pool, "kernfit knows of no published build for this GPU%s. %s",
            wish->python ? kf_compose(pool, " and Python 3.%d", wish->python) : "",
            gpu.kind == KF_CODE_AMD
                ? "AMD's own packages and images for ROCm may have one; otherwise build it from source."
                : "Build it from source, or use a container image made for this machine."),
        NULL};
}

static kf_cure best_build(kf_pool *pool, const kf_wish *wish, const kf_present *present) {
    const kf_framework *framework = kf_framework_of_family(wish->family);
    if (wish->is_windows && framework->linux_only)
        return (kf_cure){
            "It has no GPU build for Windows. Install it under WSL2, which uses the same driver.", NULL};
    const kf_suited_build pick = kf_choose_build(wish);
    if (!pick.build)
        return without_a_build(pool, wish);
    const int cuda = pick.build->cuda;
    const char *platform = !cuda              ? "ROCm"
                           : framework->index ? kf_compose(pool, "CUDA " KF_CUDA_FORMAT, KF_CUDA_PARTS(cuda))
                                              : kf_compose(pool, "CUDA %d", cuda / 1000);
    return (kf_cure){
        strcmp(pick.version, wish->version) == 0
            ? kf_compose(pool, "Install the same release, built for %s.", platform)
            : kf_compose(pool, "Install release %s, built for %s.", pick.version, platform),
        (framework->index ? from_other_index : under_other_name)(pool, framework, wish, present, &pick)};
}

kf_cure kf_other_build(kf_pool *pool, const kf_wish *wish, const kf_present *present) {
    kf_wish whole = *wish;
    whole.unwanted = "";
    for (size_t i = 0; i < present->companions.count; i++)
        if (present->companions.items[i].facts->lacks_builds)
            whole.unwanted =
                kf_compose(pool, "%s %s", present->companions.items[i].facts->lacks_builds, whole.unwanted);
    kf_cure cure = best_build(pool, &whole, present);
    const char *note = kf_past_builds_note(pool, wish->family, wish->version);
    cure.fix = note ? kf_compose(pool, "%s %s", cure.fix, note) : cure.fix;
    return cure;
}
