#include "scan/joined_objects.h"

#include "formats/binary.h"
#include "formats/identify.h"
#include "verdict/gaps.h"

#include <stdlib.h>

static kf_status summary_of(void *context, size_t image, const kf_image_summary **summary, kf_error *error) {
    static const kf_image_summary illegible = {.legibility = KF_ILLEGIBLE};
    const kf_joined_objects *joined = context;
    size_t first = 0;
    for (size_t end = joined->count; first + 1 < end;) {
        const size_t middle = first + (end - first) / 2;
        *(joined->first_images[middle] <= image ? &first : &end) = middle;
    }
    const kf_status status =
        kf_binary_summary(joined->objects[first].binary, image - joined->first_images[first], summary, error);
    /* Damage is reported under the object's own path, when that is judged alone. */
    if (status != KF_OK)
        *summary = &illegible;
    return KF_OK;
}

static kf_status any_shows(void *context, kf_sign sign, bool *shows, kf_error *error) {
    const kf_joined_objects *joined = context;
    *shows = false;
    for (size_t i = 0; i < joined->count && !*shows; i++)
        KF_TRY(kf_binary_shows(joined->objects[i].binary, sign, shows, error));
    return KF_OK;
}

static void add_object(kf_joined_objects *joined, const kf_object *object) {
    const kf_contents *own = &object->binary->contents;
    kf_binary_info *info = &joined->contents.info;
    if (!kf_is_host_format(info->format))
        info->format = own->info.format;
    joined->contents.processor = own->processor ? own->processor : joined->contents.processor;
    info->toolkit = KF_MAX(info->toolkit, own->info.toolkit);
    info->runtime = KF_MAX(info->runtime, own->info.runtime);
    kf_slim_record_merge(&joined->contents.slimmed, &own->slimmed);
    for (size_t i = 0; i < own->modules.count; i++) {
        kf_module module = own->modules.items[i];
        module.first_image += joined->contents.images.count;
        KF_HEAP_APPEND(joined->contents.modules, module);
        KF_HEAP_APPEND(joined->module_paths, object->file.path);
    }
    for (size_t i = 0; i < own->images.count; i++)
        KF_HEAP_APPEND(joined->contents.images, own->images.items[i]);
}

void kf_join_objects(const char *path, const kf_object *objects, size_t count, kf_joined_objects *joined) {
    *joined = (kf_joined_objects){
        .objects = objects,
        .count = count,
        .first_images = kf_allocated(calloc(count + 1, sizeof(size_t))),
        .subject = {.contents = &joined->contents, .path = path, .oracle = {summary_of, any_shows, joined}},
    };
    for (size_t i = 0; i < count; i++) {
        joined->first_images[i] = joined->contents.images.count;
        add_object(joined, &objects[i]);
    }
    joined->subject.runtime = kf_runtime_of(&joined->contents);
    joined->subject.module_paths = joined->module_paths.items;
}

void kf_joined_objects_free(kf_joined_objects *joined) {
    kf_contents_free(&joined->contents);
    free((void *)joined->module_paths.items);
    free(joined->first_images);
}

static const char *words_for_excuse(const kf_module_state *state) {
    static const char *const words[] = {
        [KF_EXCUSE_UNREGISTERED] = "the library loads these modules itself, if it needs them",
        [KF_EXCUSE_SPECIALISED] = "these objects have only a or f targets, of other GPUs",
        [KF_EXCUSE_CHOSEN_AT_RUN_TIME] = "no GPU could load the whole library, so it chooses at run time",
    };
    return state->gap ? kf_gap_reason(state->gap) : words[state->excuse];
}

static const char *excuse_of_object(const kf_judgement *library, size_t first, size_t end,
                                    const kf_result *alone) {
    if (library->whole_gap && alone->verdict >= KF_VERDICT_UNKNOWN)
        return kf_gap_reason(library->whole_gap);
    if (alone->reason == KF_REASON_STUB)
        return library->stubs.verdict ? NULL : "other objects of its library have kernels that work";
    const char *excuse = NULL;
    bool is_in_link = alone->reasons & KF_BIT(KF_REASON_NEEDS_LINK);
    for (size_t i = first; i < end; i++) {
        const kf_module_state *state = &library->states[i];
        if (kf_outcome_is_lacking(state->outcome) ||
            (state->outcome == KF_OUTCOME_JIT && alone->verdict == KF_VERDICT_JIT))
            return NULL;
        if (state->outcome == KF_OUTCOME_OTHER_GPUS)
            excuse = words_for_excuse(state);
        is_in_link |= state->relinked || kf_module_at(library, i)->role == KF_ROLE_LINK_INPUT;
    }
    if (excuse || alone->verdict == KF_VERDICT_JIT)
        return excuse;
    if (!is_in_link)
        return "its modules have no kernels";
    const bool link_may_fail = library->reasons & (alone->reasons | KF_BIT(KF_REASON_CANNOT_RELINK));
    return link_may_fail ? NULL
                         : "it is one part of a device link, which the library's other objects complete";
}

kf_library_part kf_library_part_of(const kf_judgement *library, size_t first_module, size_t module_count,
                                   const kf_result *alone) {
    kf_library_part part = {library->standing, NULL, 0};
    if (alone->verdict > KF_VERDICT_NATIVE && alone->reason != KF_REASON_OTHER_VENDOR &&
        (!library->obstacles || library->whole_gap))
        part.excuse = excuse_of_object(library, first_module, first_module + module_count, alone);
    return part;
}
