/* TOML and YAML, read into the values that JSON has. Release `*root` with json_decref; it is NULL after a
 * failure, whose message names the line and quotes none of it, since a line may hold a password. */
#ifndef KF_SUPPORT_DOCUMENTS_H
#define KF_SUPPORT_DOCUMENTS_H

#include <jansson.h>
#include <kernfit/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Dates and fractions become null. */
kf_status kf_toml_read(const char *text, json_t **root, kf_error *error);

/* Every scalar becomes a string. */
kf_status kf_yaml_read(const char *text, json_t **root, kf_error *error);

/* Each gives what is empty where there is no such value, or it is of another type. */
static inline const char *kf_text_of(const json_t *value) {
    return json_is_string(value) ? json_string_value(value) : "";
}

static inline const char *kf_text_in(const json_t *object, const char *key) {
    return kf_text_of(json_object_get(object, key));
}

#ifdef __cplusplus
}
#endif

#endif
