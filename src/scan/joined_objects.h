/* The objects of a static library as one binary, so that it is judged as the shared library would be that is
 * linked from them. */
#ifndef KF_SCAN_JOINED_OBJECTS_H
#define KF_SCAN_JOINED_OBJECTS_H

#include "scan/scan.h"

typedef struct kf_joined_objects {
    const kf_object *objects;
    size_t count;
    kf_contents contents;
    KF_ARRAY(const char *) module_paths;
    size_t *first_images; /* of each object */
    kf_subject subject;
} kf_joined_objects;

/* Free `joined` in any case, and do not move it. */
void kf_join_objects(const char *path, const kf_object *objects, size_t count, kf_joined_objects *joined);
void kf_joined_objects_free(kf_joined_objects *joined);

/* For the object whose modules start at `first_module`, and whose own result is `alone`. */
kf_library_part kf_library_part_of(const kf_judgement *library, size_t first_module, size_t module_count,
                                   const kf_result *alone);

#endif
