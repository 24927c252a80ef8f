/* Libraries that are asked for by the name for linking, such as libcuda.so. Only a package for developers is
 * sure to have that name, and any release answers to it. */
#include "doctor/checks.h"

#include "doctor/compiler_faults.h"
#include "doctor/compiler_files.h"
#include "loader/gpu_libraries.h"
#include "packages/compilers.h"

#include <string.h>

/* The part of cuDNN 8 that opens the driver and NVRTC by those names; NULL when the package loads none. */
static const char *part_of_cudnn(const kf_examination *exam, const kf_examined *examined) {
    for (size_t i = 0; i < examined->linkage.links.count; i++) {
        const kf_link *link = &examined->linkage.links.items[i];
        if (link->path && !link->is_inherited && strcmp(link->name, "libcudnn.so.8") == 0)
            return kf_opened_from(exam, link->path, "libcudnn_cnn_infer.so.8").path;
    }
    return NULL;
}

static bool opens(const kf_examination *exam, const char *path, const char *name) {
    char found[KF_CONSTANT_SIZE];
    return kf_find_constant(kf_tree_of(exam), path, name, name, found) &&
           !kf_find_constant(kf_tree_of(exam), path, name, kf_compose(exam->pool, "%s.?*", name), found);
}

static bool needs(const kf_examination *exam, const char *path, const char *name) {
    const kf_words *needed = &kf_loader_read(exam->inventory.loader, path)->needed;
    for (size_t i = 0; i < needed->count; i++)
        if (strcmp(needed->items[i], name) == 0)
            return true;
    return false;
}

static void report_driver(kf_examination *exam, kf_examined *examined, const char *asker, bool is_error) {
    kf_pool *pool = exam->pool;
    const char *folder = kf_folder_of_driver(exam);
    const char *link = kf_pool_join(pool, folder, "libcuda.so");
    kf_add_finding(
        exam, examined,
        (kf_finding){
            KF_FINDING_MISSING_LIBRARY, is_error,
            kf_compose(pool,
                       "%s asks for the driver as libcuda.so, and the loader knows it only as libcuda.so.1.",
                       kf_file_name(asker)),
            .cure = kf_tree_has(kf_tree_of(exam), link)
                        ? (kf_cure){"Tell the loader where the driver's folder is.",
                                    kf_step_new(pool, (kf_step){KF_STEP_PREPEND, KF_WORDS(folder),
                                                                .variable = "LD_LIBRARY_PATH"})}
                        : (kf_cure){"As root, give the driver's library that name too.",
                                    kf_step_for_all(pool, KF_STEP_RUN,
                                                    &KF_WORDS("ln", "-s", "libcuda.so.1", link))}});
}

static void check_driver(kf_examination *exam, kf_examined *examined, const char *cudnn) {
    for (size_t i = 0; i < examined->linkage.links.count; i++) {
        const kf_link *link = &examined->linkage.links.items[i];
        if (link->path && !link->is_inherited && needs(exam, link->path, "libcuda.so") &&
            !kf_opened_from(exam, link->path, "libcuda.so").path) {
            report_driver(exam, examined, link->path, !link->is_optional);
            return;
        }
    }
    if (cudnn && !kf_opened_from(exam, cudnn, "libcuda.so").path && opens(exam, cudnn, "libcuda.so"))
        report_driver(exam, examined, cudnn, false);
}

/* cuDNN does without NVRTC where it finds none, but not where it finds a wrong one. */
static void check_nvrtc(kf_examination *exam, kf_examined *examined, const char *cudnn) {
    const kf_loaded found = kf_opened_from(exam, cudnn, "libnvrtc.so");
    const kf_asset *own = kf_map_get(&exam->inventory.assets_by_name, "libnvrtc.so");
    for (size_t i = 0; !own && i < examined->package->assets.count; i++)
        own = kf_list_matches("libnvrtc.so.*", kf_file_name(examined->package->assets.items[i]->path))
                  ? examined->package->assets.items[i]
                  : NULL;
    if (!found.path || found.route != KF_ROUTE_VARIABLE || !own || own->file == found.file)
        return;
    const kf_link link = {"libnvrtc.so", kf_real_path_in(exam, found.path), .unused = own,
                          .variable = "LD_LIBRARY_PATH"};
    const int version = kf_cuda_version_in(kf_library_version(kf_file_name(link.path)));
    for (size_t s = 0; s < exam->request->setups.count; s++)
        if (version < KF_CUDA_MINOR_COMPATIBLE &&
            kf_is_unsuited(&(kf_compiler){"", version, &exam->request->setups.items[s]})) {
            kf_report_shadowing(exam, examined, &link, "which cannot compile for this GPU");
            return;
        }
}

void kf_check_link_names(kf_examination *exam, kf_examined *examined) {
    const char *cudnn = exam->inventory.is_windows ? NULL : part_of_cudnn(exam, examined);
    if (kf_runs_here(exam))
        check_driver(exam, examined, cudnn);
    if (cudnn)
        check_nvrtc(exam, examined, cudnn);
}
