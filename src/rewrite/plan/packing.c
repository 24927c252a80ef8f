#include "rewrite/plan/packing.h"

#include "rewrite/containers/modules.h"

static kf_status holds_only_zeros(const kf_plan *plan, uint64_t start, uint64_t end, bool *only_zeros,
                                  kf_error *error) {
    uint64_t at = 0;
    if (start < end)
        KF_TRY(kf_skip_padding((kf_range){plan->file.source, start, end - start}, &at, error));
    *only_zeros = *only_zeros && start + at == end;
    return KF_OK;
}

kf_status kf_packing_open(kf_plan *plan, uint64_t offset, uint64_t size, kf_packing *packing,
                          kf_error *error) {
    const size_t first = kf_plan_module_from(plan, offset);
    *packing = (kf_packing){.offset = offset, .size = size, .first = first, .end = first};
    packing->alignment = KF_FATBIN_ALIGNMENT;
    bool understood = true;
    uint64_t at = offset;
    for (; packing->end < kf_plan_module_count(plan); packing->end++) {
        const kf_module_plan *module = &plan->modules[packing->end];
        if (module->offset >= offset + size)
            break;
        KF_TRY(holds_only_zeros(plan, at, module->offset, &understood, error));
        at = module->offset + module->size;
        if (kf_plan_module(plan, packing->end)->format == KF_FORMAT_BUNDLE)
            packing->alignment = KF_BUNDLE_ALIGNMENT;
    }
    KF_TRY(holds_only_zeros(plan, at, offset + size, &understood, error));
    for (size_t i = first; i < packing->end; i++)
        plan->modules[i].freedom = understood ? KF_MOVABLE : KF_FROZEN;
    if (!understood)
        packing->end = first;
    return KF_OK;
}

bool kf_packing_changes(const kf_plan *plan, const kf_packing *packing) {
    for (size_t i = packing->first; i < packing->end; i++)
        if (plan->modules[i].rebuilt)
            return true;
    return false;
}

static void add_at(kf_packing *packing, kf_module_plan *module, uint64_t offset) {
    module->new_offset = offset;
    kf_pieces_pad_to(&packing->content, offset);
    kf_pieces_add_all(&packing->content, &module->content);
}

/* A fixed module keeps its whole extent, since code that refers to it may know its size. */
static void add_fixed_modules_in_the_way(kf_plan *plan, kf_packing *packing, uint64_t wanted) {
    for (; packing->first_left_over < packing->end; packing->first_left_over++) {
        kf_module_plan *module = &plan->modules[packing->first_left_over];
        if (module->freedom == KF_MOVABLE)
            continue;
        const uint64_t start = module->offset - packing->offset;
        if (start > kf_align(packing->content.size, packing->alignment) + wanted)
            return;
        add_at(packing, module, start);
        kf_pieces_pad_to(&packing->content, start + module->size);
    }
}

kf_status kf_pack(kf_plan *plan, kf_packing *packing, bool around_fixed, kf_error *error) {
    kf_pieces_free(&packing->content);
    packing->first_left_over = packing->first;
    for (size_t i = packing->first; i < packing->end; i++) {
        kf_module_plan *module = &plan->modules[i];
        const bool moves = module->freedom == KF_MOVABLE;
        if (!moves && module->content.size > module->size)
            return KF_REFUSE(error, "a module that cannot move would have to grow");
        /* One byte less, since a module that ends where a fixed one starts is not in its way. */
        if (around_fixed)
            add_fixed_modules_in_the_way(plan, packing, moves ? module->content.size - 1 : 0);
        if (moves)
            add_at(packing, module, kf_align(packing->content.size, packing->alignment));
    }
    return KF_OK;
}
