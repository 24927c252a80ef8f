#include "rewrite/plan/unused_objects.h"

#include "scan/joined_objects.h"
#include "support/demangle.h"
#include "support/memory.h"

#include <stdlib.h>

static kf_status narrow_by_setup(const kf_joined_objects *joined, const kf_setup *setup,
                                 kf_rewriting *const *objects, bool *runs, kf_error *error) {
    const kf_check_options options = {.struct_size = sizeof options, .demangle = kf_demangle};
    kf_judgement whole;
    const kf_status status = kf_judge(
        &joined->subject, &(kf_inquiry){.gpu = &setup->gpu, .driver = &setup->driver, .options = &options},
        &whole, error);
    const bool counts = status == KF_OK && whole.verdict != KF_VERDICT_FAILS;
    *runs |= counts;
    for (size_t i = 0, module = 0; counts && i < joined->count; i++)
        for (size_t left = joined->objects[i].binary->contents.modules.count; left; left--)
            objects[i]->is_for_other_gpus &= whole.states[module++].outcome == KF_OUTCOME_OTHER_GPUS;
    kf_judgement_free(&whole);
    KF_TRY(kf_demangle_status(error));
    return status;
}

kf_status kf_find_unused_objects(const kf_rewriting *library, kf_rewriting *const *objects, size_t count,
                                 kf_error *error) {
    const kf_setups *setups = &library->rewriter->options->setups;
    kf_object *opened = kf_allocated(calloc(count + 1, sizeof *opened));
    kf_status status = KF_OK;
    for (size_t i = 0; status == KF_OK && i < count; i++) {
        objects[i]->is_for_other_gpus = objects[i]->change->nothing_loads;
        opened[i].file.path = (char *)library->path;
        status = kf_binary_from_range(objects[i]->input, library->path, &opened[i].binary, error);
    }
    kf_joined_objects joined = {0};
    if (status == KF_OK)
        kf_join_objects(library->path, opened, count, &joined);
    bool runs = false;
    for (size_t i = 0; status == KF_OK && i < setups->count; i++)
        status = narrow_by_setup(&joined, &setups->items[i], objects, &runs, error);
    kf_joined_objects_free(&joined);
    for (size_t i = 0; i < count; i++) {
        objects[i]->is_for_other_gpus &= runs;
        kf_binary_close(opened[i].binary);
    }
    free(opened);
    return status;
}
