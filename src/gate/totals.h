/* What the rulings on the files of one package add up to on one setup. */
#ifndef KF_GATE_TOTALS_H
#define KF_GATE_TOTALS_H

#include "gate/loading.h"

typedef KF_ARRAY(const kf_part *) kf_part_list;

typedef struct kf_totals {
    kf_verdict verdict;       /* the worst that counts, and at best `jit` */
    const kf_part *worst;     /* NULL when all that counts runs */
    kf_part_list not_native;  /* all that count, and need the JIT or worse */
    kf_part_list optional;    /* that lack code which is probably optional */
    const kf_part *on_compat; /* one that runs only under cuda-compat; may be NULL */
} kf_totals;

kf_totals kf_add_up(kf_pool *pool, const kf_parts *parts, size_t setup);

#endif
