#include "support/memory.h"

#include "base/error.h"

#include <jansson.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_NO_MEMORY = 2 };

_Noreturn void kf_out_of_memory(void) {
    /* Only one thread may call exit. The others wait here until the process is gone. */
    static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&first);
    fputs("kernfit: out of memory\n", stderr);
    exit(EXIT_NO_MEMORY);
}

static void *allocate_for_json(size_t size) {
    return kf_allocated(malloc(size));
}

void kf_exit_when_memory_runs_out(void) {
    kf_when_memory_runs_out = kf_out_of_memory;
    json_set_alloc_funcs(allocate_for_json, free);
}
