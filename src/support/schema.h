/* The version of the JSON that users store: machine records and baselines. */
#ifndef KF_SUPPORT_SCHEMA_H
#define KF_SUPPORT_SCHEMA_H

#include "base/error.h"

#include <jansson.h>

enum { KF_NEWEST_READABLE_SCHEMA = 1 };

static inline kf_status kf_require_known_schema(const json_t *stored, kf_error *error) {
    const json_t *schema = json_object_get(stored, "schema");
    if (schema && json_number_value(schema) < 1)
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "\"schema\" must be a number from 1 up");
    if (json_number_value(schema) > (double)KF_NEWEST_READABLE_SCHEMA)
        return KF_FAIL(
            error, KF_ERROR_UNSUPPORTED,
            "a newer kernfit wrote this in schema %g, and this one reads up to %d; upgrade kernfit",
            json_number_value(schema), KF_NEWEST_READABLE_SCHEMA);
    return KF_OK;
}

#endif
