#include "scan/scan_context.h"

#include "base/array.h"
#include "base/limits.h"
#include "formats/search.h"
#include "support/workers.h"

#include <string.h>

enum { OVERLAP = 32, STRETCH = KF_OR_WHEN_FUZZING(4 * (KF_WINDOW_SIZE - OVERLAP), 256) };

typedef struct search {
    kf_range range;
    const char *const *needles;
    atomic_size_t first_hit; /* the stretch */
} search;

static bool has_no_needle(const search *work, kf_window *window) {
    for (uint64_t at = 0; at + OVERLAP < window->range.size; at += KF_WINDOW_SIZE - OVERLAP) {
        kf_view view;
        const size_t size = (size_t)KF_MIN(KF_WINDOW_SIZE, window->range.size - at);
        if (kf_window_at(window, at, size, size, "a section", &view, NULL) != KF_OK)
            return false;
        for (const char *const *needle = work->needles; *needle; needle++)
            if (kf_search(view.bytes, view.size, *needle, strlen(*needle)) < view.size)
                return false;
    }
    return true;
}

/* A hit gives a failure, to end the loop. So does a read error, which the caller then meets and reports. */
static kf_status search_stretch(void *context, size_t index, kf_error *error) {
    search *work = context;
    kf_window window = {
        .range = {work->range.source, work->range.offset + index * STRETCH, STRETCH + OVERLAP}};
    const bool empty = has_no_needle(work, &window);
    kf_window_close(&window);
    if (empty)
        return KF_OK;
    for (size_t first = work->first_hit;
         index < first && !atomic_compare_exchange_weak(&work->first_hit, &first, index);)
        ;
    return KF_FAIL(error, KF_ERROR_NO_IMAGE, "found");
}

uint64_t kf_search_on_all_cores(void *context, kf_range range, const char *const *needles) {
    const size_t count = range.size > OVERLAP ? (size_t)((range.size - OVERLAP) / STRETCH) : 0;
    search work = {range, needles, count};
    kf_for_each(context, count, search_stretch, &work, NULL);
    return (uint64_t)work.first_hit * STRETCH;
}
