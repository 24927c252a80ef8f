#include "doctor/container.h"

#include "base/limits.h"
#include "loader/gpu_libraries.h"
#include "loader/mentions.h"
#include "packages/compilers.h"
#include "scan/examine.h"
#include "scan/scan_context.h"

static void rehearse_linking(kf_pool *pool, const kf_tree *tree, const char *path) {
    kf_dynamic_loader loader = {pool, .system.tree = tree};
    const kf_host_file *file = kf_loader_read(&loader, path);
    kf_source source;
    if (file->machine && !file->is_pe && kf_tree_open(tree, path, &source, NULL) == KF_OK) {
        kf_symbols symbols = {0};
        kf_symbols_read(pool, kf_range_of(&source), &symbols);
        kf_symbols_find_eager(pool, kf_range_of(&source), &symbols);
        kf_source_close(&source);
    }
    /* Of CUDA's own libraries, only the small fronts are asked what they open. */
    if (!kf_vendor_of_library(kf_file_name(path)) || file->node.size < 4 * KF_MIB)
        kf_mentions_in(&loader, path);
    if (kf_list_matches("ptxas* nvcc libnvrtc* libnvvm* libnvJitLink*", kf_file_name(path)))
        kf_compiler_version(tree, path);
}

/* Asks of one file what a diagnosis usually asks. Whatever this leaves out is only slower. */
static void rehearse(const void *context, const kf_tree *tree, const char *path) {
    const kf_doctor_request *request = context;
    kf_pool scratch = {0};
    rehearse_linking(&scratch, tree, path);
    const kf_inputs inputs = {.listed = {tree, .paths = KF_WORDS(path)}};
    const kf_questions questions = {request->setups.items, request->setups.count, .check = request->check,
                                    .with_cuda_compat = true};
    kf_survey survey;
    kf_survey_run(&inputs, &questions, &survey, NULL);
    kf_survey_free(&survey);
    kf_pool_free(&scratch);
}

kf_status kf_locations_in_image(kf_pool *pool, const kf_doctor_request *request, kf_locations *locations,
                                kf_error *error) {
    kf_containers *image = request->image;
    unsigned processors = !request->setups.count;
    for (size_t i = 0; i < request->setups.count; i++)
        processors |= 1U << request->setups.items[i].processor;
    const kf_foresight foresight = {rehearse, request, kf_search_on_all_cores};
    const kf_status status = image->platforms.count ? KF_OK
                                                    : kf_containers_read(pool, request->subject, image,
                                                                         processors, foresight, error);
    if (status != KF_OK)
        kf_error_prefix(error, "%s", request->subject);
    for (size_t p = 0; status == KF_OK && p < image->platforms.count; p++) {
        const kf_locations own = kf_locations_in_root(pool, &image->platforms.items[p]->system);
        for (size_t i = 0; i < own.count; i++)
            KF_APPEND(pool, *locations, own.items[i]);
    }
    return status;
}

bool kf_narrow_to_platform(const kf_examination *exam, const size_t **places, size_t *count) {
    const kf_container *container = kf_tree_of(exam)->container;
    const kf_setups *setups = &exam->request->setups;
    if (!container || exam->request->image->platforms.count < 2)
        return true;
    size_t *kept = kf_pool_allocate(exam->pool, (setups->count + 1) * sizeof *kept);
    size_t kept_count = 0;
    for (size_t i = 0; i < (*places ? *count : setups->count); i++) {
        const size_t place = *places ? (*places)[i] : i;
        if (container->serves >> setups->items[place].processor & 1)
            kept[kept_count++] = place;
    }
    *places = kept;
    *count = kept_count;
    return kept_count;
}

const char *kf_tool_lacked_by_image(const kf_examination *exam, kf_pip_tool tool) {
    const char *name = tool == KF_PIP_OF_UV ? "uv" : "pip";
    return tool == KF_PIP || kf_program_on_path(exam->pool, &exam->location->system, NULL, name) ? NULL
                                                                                                 : name;
}
