/* What every JSON report shares. */
#ifndef KF_REPORT_JSON_H
#define KF_REPORT_JSON_H

#include "base/text.h"

#include <jansson.h>

#define KF_JSON_SCHEMA 1

/* A string from outside, made printable. JSON null for NULL. */
json_t *kf_json_text(const char *untrusted);

/* "12.4" for 12040. JSON null for 0. */
json_t *kf_json_cuda(int cuda);

/* These take `value` over. No report is written with a part missing, so NULL ends the command. */
void kf_json_set(json_t *object, const char *key, json_t *value);
void kf_json_append(json_t *list, json_t *value);

/* Adds `value` and a newline to `out`, and releases `value`. */
void kf_json_write(kf_text *out, json_t *value, bool one_line);

/* The same for an object, on one line and without its closing brace, so that more members can follow. */
void kf_json_write_unclosed(kf_text *out, json_t *object);

#endif
