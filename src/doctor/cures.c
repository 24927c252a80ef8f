/* The commands that put a package right, in the words of its own installer. */
#include "doctor/examination.h"

#include "advice/flags.h"
#include "doctor/other_build.h"
#include "packages/python.h"
#include "packages/version.h"
#include "target/versions.h"
#include "target/words.h"

#include <string.h>

/* The index that a build such as 2.6.0+cu124 came from; NULL for one from PyPI. */
static const char *index_of(kf_pool *pool, const kf_package *package) {
    const char *local = strchr(package->version, '+');
    const kf_family family = kf_family_of(package);
    const bool is_torch = family == KF_FAMILY_TORCH || family == KF_FAMILY_TORCH_COMPANION;
    return is_torch && local && kf_list_matches("cu1?? rocm?.* cpu", local + 1)
               ? kf_torch_index(pool, local + 1, package->version)
               : NULL;
}

/* Where a package that is from no index was installed from; NULL for the others. */
static const char *origin_of(const kf_examination *exam, const kf_package *package) {
    kf_pool *pool = exam->pool;
    json_t *record = NULL;
    if (package->metadata)
        kf_tree_read_json(kf_tree_of(exam), kf_compose(pool, "%s/direct_url.json", package->metadata),
                          &record, NULL);
    const char *url = json_string_value(json_object_get(record, "url"));
    const char *commit = json_string_value(json_object_get(json_object_get(record, "vcs_info"), "commit_id"));
    const char *origin = !url || !kf_list_matches("file://* http*://* ssh://*", url) ? NULL
                         : commit ? kf_compose(pool, "git+%s@%s", url, commit)
                                  : kf_compose(pool, "%s", url);
    json_decref(record);
    return origin;
}

kf_cure kf_cure_by_reinstalling(kf_examination *exam, const kf_package *package) {
    kf_pool *pool = exam->pool;
    const char *fix = kf_compose(pool, "Install %s again.", package->title);
    if (package->is_folder)
        return (kf_cure){fix, NULL};
    if (package->conda_name)
        return (kf_cure){fix, kf_step_for(pool, KF_STEP_CONDA_REINSTALL,
                                          kf_compose(pool, "%s=%s", package->conda_name, package->version))};
    return (kf_cure){fix, kf_step_new(pool, (kf_step){KF_STEP_REINSTALL, KF_WORDS(kf_pinned(pool, package)),
                                                      .index = index_of(pool, package)})};
}

kf_cure kf_cure_by_requirements(kf_examination *exam, const kf_words *requirements) {
    return (kf_cure){"Install what it requires.", kf_step_for_all(exam->pool, KF_STEP_INSTALL, requirements)};
}

/* The toolkits whose code runs on every setup. */
static kf_span usable_toolkits(const kf_setups *setups) {
    kf_span all = {0};
    for (size_t i = 0; i < setups->count; i++) {
        const kf_span each = kf_toolkits_for_target(setups->items[i].gpu.target, &setups->items[i].driver);
        all = (kf_span){KF_MAX(all.oldest, each.oldest), kf_tighter_bound(all.newest, each.newest)};
    }
    return all;
}

static bool is_for_amd(const kf_examination *exam) {
    return exam->request->setups.count && exam->request->setups.items[0].gpu.target.kind == KF_CODE_AMD;
}

static const char *architectures(kf_examination *exam, kf_tool tool) {
    const kf_setups *setups = &exam->request->setups;
    kf_flags flags = {0};
    kf_text text = {0};
    if (setups->count &&
        kf_setups_plan_flags(setups, false, (kf_flags_options){.no_ptx = true}, &flags, NULL) == KF_OK)
        kf_text_add_flags(&text, tool, flags.targets.items, flags.targets.count, false);
    kf_flags_free(&flags);
    return kf_pool_take(exam->pool, &text);
}

static const char *toolkit_to_build_with(kf_examination *exam) {
    const kf_span toolkits = usable_toolkits(&exam->request->setups);
    if (is_for_amd(exam) || !toolkits.oldest)
        return is_for_amd(exam) ? "ROCm" : "the CUDA toolkit";
    return kf_compose(exam->pool, "the CUDA toolkit, " KF_CUDA_FORMAT "%s", KF_CUDA_PARTS(toolkits.oldest),
                      toolkits.newest
                          ? kf_compose(exam->pool, " to " KF_CUDA_FORMAT, KF_CUDA_PARTS(toolkits.newest))
                          : " or newer");
}

static const char *ggml_options(kf_examination *exam) {
    const char *list = architectures(exam, KF_TOOL_CMAKE);
    return kf_compose(exam->pool, "-DGGML_%s=ON%s%s", is_for_amd(exam) ? "HIP" : "CUDA",
                      !*list             ? ""
                      : is_for_amd(exam) ? " -DGPU_TARGETS="
                                         : " -DCMAKE_CUDA_ARCHITECTURES=",
                      list);
}

/* Completes a step that has the settings. A wheel that was installed by its path has no source to build. */
static const kf_step *rebuild(kf_examination *exam, const kf_package *package, kf_step step) {
    const char *origin = origin_of(exam, package);
    if (package->conda_name || (origin && kf_list_matches("*.whl", origin)))
        return NULL;
    step.kind = KF_STEP_REBUILD;
    step.words = KF_WORDS(origin ? origin : kf_pinned(exam->pool, package));
    step.shunned_wheel = origin ? NULL : package->title;
    return kf_step_new(exam->pool, step);
}

static kf_cure rebuild_extension(kf_examination *exam, const kf_package *extension, const char *fix) {
    const kf_step step = {.variable = is_for_amd(exam) ? "PYTORCH_ROCM_ARCH" : "TORCH_CUDA_ARCH_LIST",
                          .value = architectures(exam, KF_TOOL_TORCH),
                          .builds_in_place = true};
    return (kf_cure){fix, *step.value ? rebuild(exam, extension, step) : NULL};
}

static const char *version_if_installed(const kf_examination *exam, const char *name) {
    const kf_package *package = kf_package_named(&exam->inventory, name);
    return package ? package->version : NULL;
}

static kf_present companions_present(const kf_examination *exam) {
    return (kf_present){.torchvision = version_if_installed(exam, "torchvision"),
                        .torchaudio = version_if_installed(exam, "torchaudio")};
}

static kf_wish wish_for(const kf_examination *exam, const kf_package *package, int cuda_major) {
    return (kf_wish){kf_family_of(package),
                     kf_public_version(exam->pool, package->version),
                     &exam->request->setups,
                     exam->processor,
                     kf_python_minor(&exam->location->python),
                     .cuda_major = cuda_major,
                     .is_windows = exam->inventory.is_windows};
}

/* Only a wheel that was made for publishing has a tag of manylinux. */
static bool is_published_binary(const kf_examination *exam, const kf_package *package) {
    return package->metadata && strstr(kf_peek(exam, package->metadata, "WHEEL"), "manylinux");
}

/* The versions of PyTorch that a package always requires; empty for any. */
static const char *torch_required_by(const kf_package *package) {
    for (size_t i = 0; i < package->requirements.count; i++)
        if (strcmp(package->requirements.items[i].name, "torch") == 0 &&
            !*package->requirements.items[i].extra)
            return package->requirements.items[i].versions;
    return "";
}

/* The release that the extension pins is sure to exist. No command where it lacks the GPU, or where another
 * package refuses it. */
static kf_cure by_pinned_torch(kf_examination *exam, const kf_package *extension, const kf_package *torch) {
    const char *pin = torch_required_by(extension);
    if (!kf_skip_word(&pin, "==") || strpbrk(pin, ",*") || kf_version_meets(torch->version, pin - 2))
        return (kf_cure){0};
    for (size_t i = 0; i < exam->inventory.packages.count; i++) {
        const kf_package *other = exam->inventory.packages.items[i];
        if (kf_family_of(other) != KF_FAMILY_TORCH_COMPANION &&
            !kf_version_meets(pin, torch_required_by(other)))
            return (kf_cure){0};
    }
    kf_wish wish = wish_for(exam, torch, kf_cuda_major_of(&exam->inventory, extension));
    wish.version = kf_public_version(exam->pool, pin);
    const kf_suited_build pick = kf_choose_build(&wish);
    if (!pick.build || strcmp(pick.version, wish.version) != 0 ||
        (wish.cuda_major && pick.build->cuda / 1000 != wish.cuda_major))
        return (kf_cure){0};
    const kf_present present = companions_present(exam);
    return (kf_cure){kf_compose(exam->pool,
                                "Install the PyTorch that it requires. To keep this one, change %s instead.",
                                extension->title),
                     kf_other_build(exam->pool, &wish, &present).steps};
}

kf_cure kf_cure_by_other_release(kf_examination *exam, const kf_package *extension, const kf_package *torch) {
    kf_pool *pool = exam->pool;
    const char *required = torch_required_by(extension);
    const int torchs = kf_cuda_major_of(&exam->inventory, torch);
    const bool is_too_new = (torchs && kf_cuda_major_of(&exam->inventory, extension) > torchs) ||
                            (*required && strchr("=>~", *required) &&
                             kf_version_compare(required + strspn(required, "=>~"), torch->version) > 0);
    kf_words packages = {0};
    KF_APPEND(pool, packages,
              kf_compose(pool, "%s%c%s", extension->title, is_too_new ? '<' : '>',
                         kf_public_version(pool, extension->version)));
    KF_APPEND(pool, packages, kf_pinned(pool, torch));
    return (kf_cure){
        kf_compose(pool, "Install %s release that goes with %s. If there is none, build it from its source.",
                   is_too_new ? "an older" : "a newer", kf_label_of(pool, torch)),
        kf_step_for_all(pool, KF_STEP_INSTALL, &packages)};
}

kf_cure kf_cure_by_matching_torch(kf_examination *exam, const kf_package *extension) {
    kf_pool *pool = exam->pool;
    const kf_package *torch =
        extension->links_with ? extension->links_with : kf_package_named(&exam->inventory, "torch");
    if (!torch)
        return kf_cure_by_reinstalling(exam, extension);
    const char *fix =
        kf_compose(pool, "Install the %s that goes with %s.", extension->title, kf_label_of(pool, torch));
    const bool is_companion = kf_family_of(extension) == KF_FAMILY_TORCH_COMPANION;
    if (!is_companion && !extension->conda_name && !origin_of(exam, extension)) {
        const kf_cure pinned = torch->conda_name ? (kf_cure){0} : by_pinned_torch(exam, extension, torch);
        if (kf_has_command(pinned.steps))
            return pinned;
        if (is_published_binary(exam, extension))
            return kf_cure_by_other_release(exam, extension, torch);
    }
    if (!is_companion)
        return rebuild_extension(exam, extension,
                                 kf_compose(pool, "%s If none is published, build it from its source:", fix));
    if (torch->conda_name)
        return (kf_cure){
            fix, kf_step_for(pool, KF_STEP_CONDA_INSTALL, kf_compose(pool, "%s=*=*cuda*", extension->title))};
    const char *matching = kf_companion_of_torch(pool, extension->title, torch->version);
    return (kf_cure){fix, kf_step_new(pool, (kf_step){KF_STEP_REINSTALL, KF_WORDS(matching),
                                                      .index = index_of(pool, torch)})};
}

/* conda-forge builds each release for every GPU that its CUDA can target, so only that version matters. */
static kf_cure other_conda_build(kf_examination *exam, const kf_package *package) {
    kf_pool *pool = exam->pool;
    const kf_span toolkits = usable_toolkits(&exam->request->setups);
    const kf_package *cuda = kf_package_named(&exam->inventory, "cuda-version");
    const int installed = cuda ? (int)(kf_version_part(cuda->version, 0) % 100 * 1000 +
                                       kf_version_part(cuda->version, 1) % 100 * 10)
                               : 0;
    const bool is_cpu_only = !kf_has_gpu_files(&exam->inventory, package);
    const bool is_too_old = installed && installed < toolkits.oldest;
    const bool is_too_new = toolkits.newest && installed > toolkits.newest;
    if (is_for_amd(exam) || kf_span_is_empty(toolkits) || !(is_cpu_only || is_too_old || is_too_new))
        return (kf_cure){"kernfit knows of no conda build for this GPU and driver.", NULL};
    const bool is_jax = kf_family_of(package) == KF_FAMILY_JAX;
    kf_words packages = {0};
    KF_APPEND(pool, packages,
              kf_compose(pool, "%s=%s%s", is_jax ? "jaxlib" : package->conda_name,
                         is_too_old || is_jax ? "*" : package->version,
                         is_cpu_only || kf_family_of(package) == KF_FAMILY_TORCH ? "=*cuda*" : ""));
    KF_APPEND(pool, packages,
              kf_compose(pool, "cuda-version>=" KF_CUDA_FORMAT "%s",
                         KF_CUDA_PARTS(KF_MAX(toolkits.oldest, KF_CUDA_MINOR_COMPATIBLE)),
                         toolkits.newest ? kf_compose(pool, ",<%d", toolkits.newest / 1000 + 1) : ""));
    return (kf_cure){"Install a build for a CUDA that suits this GPU and driver.",
                     kf_step_for_all(pool, KF_STEP_CONDA_INSTALL, &packages)};
}

static kf_cure other_wheel(kf_examination *exam, const kf_examined *examined) {
    kf_pool *pool = exam->pool;
    const kf_package *package = examined->package;
    kf_wish wish = wish_for(exam, package, kf_cuda_major_beside(exam, package));
    if (wish.family == KF_FAMILY_TORCH)
        wish.stated = kf_builds_stated_by_torch(pool, kf_peek(exam, package->site, "torch/cuda/__init__.py"),
                                                wish.version);
    kf_present present = companions_present(exam);
    for (size_t i = 0; i < examined->used.count; i++)
        if (kf_whole_of(examined->used.items[i]) == package)
            KF_APPEND(pool, present.distributions, examined->used.items[i]->title);
    return kf_other_build(pool, &wish, &present);
}

static bool has_ggml(const kf_examined *examined) {
    for (size_t i = 0; i < examined->package->assets.count; i++)
        if (kf_list_matches("*ggml* llama-* whisper-*",
                            kf_file_name(examined->package->assets.items[i]->path)))
            return true;
    return false;
}

kf_cure kf_cure_by_other_build(kf_examination *exam, const kf_examined *examined) {
    kf_pool *pool = exam->pool;
    const kf_package *package = examined->package;
    const kf_family family = kf_family_of(package);
    const char *build =
        kf_compose(pool, "Build it from its source for this GPU, with %s.", toolkit_to_build_with(exam));
    if (package->conda_name)
        return other_conda_build(exam, package);
    if (family == KF_FAMILY_LLAMA_CPP)
        return (kf_cure){
            build, rebuild(exam, package, (kf_step){.variable = "CMAKE_ARGS", .value = ggml_options(exam)})};
    if (family == KF_FAMILY_TORCH_COMPANION)
        return kf_cure_by_matching_torch(exam, package);
    if (family != KF_FAMILY_OTHER && family != KF_FAMILY_TRITON)
        return other_wheel(exam, examined);
    if (package->links_with)
        return rebuild_extension(exam, package, build);
    if (package->is_folder && has_ggml(examined))
        return (kf_cure){kf_compose(pool, "%s Give CMake %s.", build, ggml_options(exam)), NULL};
    if (package->framework && package->framework->gpu_twin && !is_for_amd(exam))
        return (kf_cure){
            kf_compose(pool, "Its GPU build is %s. Check that with kernfit before you replace this one.",
                       package->framework->gpu_twin),
            NULL};
    return (kf_cure){kf_has_gpu_files(&exam->inventory, package)
                         ? NULL
                         : "Install a build that has GPU support, if there is one.",
                     NULL};
}
