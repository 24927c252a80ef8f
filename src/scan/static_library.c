#include "scan/static_library.h"

#include "formats/binary.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

static void free_object(kf_object *object, size_t setup_count) {
    kf_file_free(&object->file, setup_count);
    kf_binary_close(object->binary);
}

kf_status kf_hand_over(const kf_scan_context *at, kf_object found, kf_error *error) {
    const kf_handler *handler = &at->scanner->handler;
    const kf_status status =
        handler->handle(handler->context, &at->scanner->workers, found.binary, &found.file, error);
    if (status == KF_OK)
        kf_harvest_add_file(at->findings, &found.file);
    else
        at->scanner->files_seen -= !at->filtered_out; /* The caller counts it again, as an error. */
    free_object(&found, at->findings->setup_count);
    return status;
}

kf_status kf_static_library_add(kf_static_library *library, kf_object object, kf_error *error) {
    kf_source *source = &object.binary->source;
    kf_status status = KF_OK;
    /* A thin library's object is a file of its own, which the caller is about to close. */
    if (source->descriptor != library->source->descriptor) {
        source->descriptor = fcntl(source->descriptor, F_DUPFD_CLOEXEC, 0);
        object.binary->owns_source = true;
        status = source->descriptor < 0 ? KF_FAIL(error, KF_ERROR_IO, "%s", strerror(errno)) : KF_OK;
    }
    object.file.path = kf_pool_string(&library->pool, object.file.path);
    if (status == KF_OK)
        KF_HEAP_APPEND(library->objects[object.file.filtered_out], object);
    else
        free_object(&object, 0);
    return status;
}

static void hand_over_object(kf_scan_context at, kf_object object) {
    at.path = object.file.path;
    at.member_size = object.file.member_size;
    at.filtered_out = object.file.filtered_out;
    kf_error cause;
    if (kf_hand_over(&at, object, &cause) != KF_OK)
        kf_scan_report(&at, cause.message);
}

kf_status kf_static_library_finish(kf_static_library *library, const kf_scan_context *at, kf_error *error) {
    const kf_handler *handler = &at->scanner->handler;
    kf_status status = KF_OK;
    for (size_t group = 0; group < KF_COUNT(library->objects); group++) {
        kf_object *objects = library->objects[group].items;
        const size_t count = library->objects[group].count;
        if (status == KF_OK && count && handler->handle_library)
            status = handler->handle_library(handler->context, at->path, objects, count, error);
        for (size_t i = 0; i < count; i++)
            if (status == KF_OK)
                hand_over_object(*at, objects[i]);
            else
                free_object(&objects[i], at->findings->setup_count);
        free(objects);
    }
    kf_pool_free(&library->pool);
    return status;
}
