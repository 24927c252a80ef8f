/* New places for the containers of one section, or of a file that holds nothing else. */
#ifndef KF_REWRITE_PLAN_PACKING_H
#define KF_REWRITE_PLAN_PACKING_H

#include "rewrite/plan/plan.h"

typedef struct kf_packing {
    size_t section;         /* its index, in an ELF file */
    uint64_t offset, size;  /* in the input */
    size_t first, end;      /* its modules */
    size_t first_left_over; /* the fixed modules from here on lie beyond `content` */
    uint64_t alignment;
    kf_pieces content;
} kf_packing;

/* Finds the modules in a range, and makes them movable. Leaves them frozen, and gives an empty packing,
 * unless the range holds only them and zeros. */
kf_status kf_packing_open(kf_plan *plan, uint64_t offset, uint64_t size, kf_packing *packing,
                          kf_error *error);

bool kf_packing_changes(const kf_plan *plan, const kf_packing *packing);

/* Fills `content` with the movable modules, in order, and gives each a `new_offset` that counts from its
 * start. With `around_fixed`, the content is to start where the range does, and includes the other modules
 * that it reaches, each in its old place. */
kf_status kf_pack(kf_plan *plan, kf_packing *packing, bool around_fixed, kf_error *error);

/* Whether `content` holds the module. */
static inline bool kf_packing_holds(const kf_plan *plan, const kf_packing *packing, size_t module) {
    return plan->modules[module].freedom == KF_MOVABLE || module < packing->first_left_over;
}

#endif
