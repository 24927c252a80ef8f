#include "scan/scan_context.h"

#include "base/limits.h"

#include <inttypes.h>
#include <string.h>

kf_status kf_scan_report(const kf_scan_context *place, const char *message, kf_error *error) {
    kf_file file = {.error = strdup(message), .input = place->input, .serial = kf_scan_count_file(place)};
    file.path = file.error ? strdup(place->path) : NULL;
    return kf_findings_add_file(place->findings, &file, error);
}

static void show_progress(kf_scanner *scanner) {
    if (scanner->inputs->progress && pthread_mutex_trylock(&scanner->progress_lock) == 0) {
        scanner->inputs->progress(scanner->files_seen, scanner->bytes_read);
        pthread_mutex_unlock(&scanner->progress_lock);
    }
}

size_t kf_scan_count_file(const kf_scan_context *place) {
    const size_t serial = place->scanner->files_seen++;
    show_progress(place->scanner);
    return serial;
}

kf_status kf_scan_allows(const kf_scan_context *place, uint64_t more, kf_error *error) {
    const kf_stream *packed = place->expansion->packed;
    /* A pipe's size is what has come through it. */
    const uint64_t size = packed->pull ? packed->position : packed->range.size;
    const uint64_t allowed = KF_MAX_EXPANSION_BASE + size * KF_MAX_EXPANSION;
    if (more <= allowed && place->expansion->unpacked <= allowed - more)
        return KF_OK;
    return KF_FAIL(error, KF_ERROR_LIMIT,
                   "it unpacks to more than the limit of %" PRIu64 " MiB plus %d times its size",
                   KF_MAX_EXPANSION_BASE / KF_MIB, KF_MAX_EXPANSION);
}

kf_status kf_scan_count_unpacked(const kf_scan_context *place, uint64_t bytes, kf_error *error) {
    place->expansion->unpacked += bytes;
    place->scanner->bytes_read += bytes;
    show_progress(place->scanner);
    return kf_scan_allows(place, 0, error);
}
