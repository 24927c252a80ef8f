/* The command ends when memory runs out, so nothing above the library checks for that. This holds for pools,
 * for kf_text and KF_PUSH, for jansson, and for every call of the library. */
#ifndef KF_SUPPORT_MEMORY_H
#define KF_SUPPORT_MEMORY_H

#include "base/array.h"

/* Call it first of all. */
void kf_exit_when_memory_runs_out(void);

/* Says so, and exits with 2. Any thread may call it. */
_Noreturn void kf_out_of_memory(void);

/* Passes on what an allocator gave, unless that is NULL. It is for buffers that are too large or too
 * short-lived for a pool, and for the objects of other libraries. */
static inline void *kf_allocated(void *block) {
    if (!block)
        kf_out_of_memory();
    return block;
}

/* Appends a value to a KF_ARRAY on the heap. It is for an array that grows large, or that no one pool can
 * own. */
#define KF_HEAP_APPEND(array, ...) (KF_PUSH(array, __VA_ARGS__) ? (void)0 : kf_out_of_memory())

#endif
