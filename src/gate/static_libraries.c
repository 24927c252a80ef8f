#include "gate/static_libraries.h"

#include "base/pattern.h"
#include "verdict/fit.h"
#include "verdict/known_gaps.h"
#include "verdict/result.h"

#include <stdlib.h>
#include <string.h>

static bool in_same_library(const kf_file *a, const kf_file *b) {
    const size_t size = kf_shipped_path_size(a);
    return b->member_size && size == kf_shipped_path_size(b) && memcmp(a->path, b->path, size) == 0;
}

static bool is_specialised(const kf_file *object) {
    for (size_t i = 0; i < object->targets.count; i++)
        if (!kf_is_specialised(object->targets.items[i].target))
            return false;
    return object->targets.count > 0;
}

static bool has_major_of(const kf_file *object, kf_target gpu) {
    for (size_t i = 0; i < object->targets.count; i++)
        if (kf_has_same_major(object->targets.items[i].target, gpu))
            return true;
    return false;
}

static bool is_unregistered(const kf_file *object) {
    return object->unregistered_modules == object->contents.info.module_count;
}

static int reach_of(const kf_file *object) {
    kf_reach reach = 0;
    for (size_t i = 0; i < object->targets.count; i++)
        reach |= kf_reach_of(object->targets.items[i].target);
    return __builtin_popcountll(reach);
}

static const char *why_it_chooses(const char *library) {
    size_t count;
    const kf_known_gap *known = kf_known_gaps(&count);
    for (size_t i = 0; i < count; i++)
        if (known[i].gap.widest_modules && kf_pattern_matches_path(known[i].gap.files, library))
            return known[i].gap.reason;
    return NULL;
}

/* What a library's objects show together, on one GPU. */
typedef struct evidence {
    kf_target gpu;
    bool some_run, some_native, specialised_runs, link_input_runs;
    int widest;
    const char *chooses; /* why only the widest count; NULL when all do */
} evidence;

static const char *excuse_for(const evidence *library, const kf_file *object, const kf_result *result) {
    const bool optional_jit = result->verdict == KF_VERDICT_JIT && library->some_native;
    if (!library->some_run || result->expected_gap || (result->verdict < KF_VERDICT_UNKNOWN && !optional_jit))
        return NULL;
    if (library->chooses && reach_of(object) < library->widest)
        return library->chooses;
    const bool nothing_fits = result->reasons == KF_BIT(KF_REASON_NO_IMAGE);
    if ((nothing_fits || optional_jit) && is_unregistered(object))
        return "the library loads these modules itself, when it wants them";
    if (nothing_fits && is_specialised(object) &&
        (library->specialised_runs || !has_major_of(object, library->gpu)))
        return "these objects have only a or f targets, of other GPUs";
    if (nothing_fits && library->link_input_runs &&
        object->linked_modules == object->contents.info.module_count)
        return "the driver repeats this device link from its inputs, which are judged themselves";
    return NULL;
}

static kf_status weigh_library(const kf_file *objects, size_t count, size_t setup, kf_target gpu,
                               kf_error *error) {
    char *path = strndup(objects->path, kf_shipped_path_size(objects));
    if (!path)
        return KF_FAIL_MEMORY(error);
    evidence library = {.gpu = gpu, .chooses = why_it_chooses(path)};
    free(path);
    for (const kf_file *object = objects; object < objects + count; object++) {
        const kf_verdict verdict = object->results ? object->results[setup]->verdict : KF_VERDICT_NONE;
        library.some_run |= kf_verdict_runs(verdict);
        library.some_native |= verdict == KF_VERDICT_NATIVE;
        library.specialised_runs |= kf_verdict_runs(verdict) && is_specialised(object);
        library.link_input_runs |= kf_verdict_runs(verdict) && object->link_inputs;
        if (verdict != KF_VERDICT_NONE && !is_unregistered(object))
            library.widest = KF_MAX(library.widest, reach_of(object));
    }
    for (const kf_file *object = objects; object < objects + count; object++) {
        const char *excuse = object->results ? excuse_for(&library, object, object->results[setup]) : NULL;
        if (excuse)
            KF_TRY(kf_result_expect(object->results[setup], excuse, error));
    }
    return KF_OK;
}

kf_status kf_weigh_static_libraries(kf_survey *survey, size_t setup, kf_error *error) {
    const kf_file *files = survey->files.items;
    for (size_t first = 0, end; first < survey->files.count; first = end) {
        end = first + 1;
        while (files[first].member_size && end < survey->files.count &&
               in_same_library(&files[first], &files[end]))
            end++;
        if (end > first + 1)
            KF_TRY(weigh_library(&files[first], end - first, setup, survey->setups.items[setup].gpu.target,
                                 error));
    }
    return KF_OK;
}
