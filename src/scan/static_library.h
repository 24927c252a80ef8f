/* Hands binaries to the scan's handler. The objects of a static library wait until all are found, because
 * they are judged together. */
#ifndef KF_SCAN_STATIC_LIBRARY_H
#define KF_SCAN_STATIC_LIBRARY_H

#include "scan/scan_context.h"

/* Set `source`, and leave the rest zero. */
typedef struct kf_static_library {
    const kf_source *source;
    kf_pool pool;                   /* for the paths of the objects */
    KF_ARRAY(kf_object) objects[2]; /* by whether the patterns left them out */
} kf_static_library;

/* Adds the file to the findings once the handler has filled it. Takes `found` over, whatever the status. */
kf_status kf_hand_over(const kf_scan_context *at, kf_object found, kf_error *error);

/* Takes `object` over, whatever the status. */
kf_status kf_static_library_add(kf_static_library *library, kf_object object, kf_error *error);

/* Hands the objects over, and frees the library. */
kf_status kf_static_library_finish(kf_static_library *library, const kf_scan_context *at, kf_error *error);

#endif
