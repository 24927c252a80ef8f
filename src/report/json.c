#include "report/json.h"
#include "support/memory.h"

json_t *kf_json_text(const char *untrusted) {
    if (!untrusted)
        return json_null();
    kf_text text = {0};
    kf_text_add_printable(&text, untrusted);
    json_t *value = json_stringn_nocheck(kf_text_string(&text), text.size);
    kf_text_free(&text);
    return value;
}

json_t *kf_json_cuda(int cuda) {
    return cuda ? json_sprintf("%d.%d", cuda / 1000, cuda % 1000 / 10) : json_null();
}

void kf_json_set(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) != 0)
        kf_out_of_memory();
}

void kf_json_append(json_t *list, json_t *value) {
    if (json_array_append_new(list, value) != 0)
        kf_out_of_memory();
}

static int add_piece(const char *piece, size_t size, void *out) {
    kf_text_add_bytes(out, piece, size);
    return 0;
}

void kf_json_write(kf_text *out, json_t *value, bool one_line) {
    if (json_dump_callback(value, add_piece, out, one_line ? JSON_COMPACT : JSON_INDENT(2)) != 0)
        kf_out_of_memory();
    kf_text_add(out, "\n");
    json_decref(value);
}

void kf_json_write_unclosed(kf_text *out, json_t *object) {
    kf_text_add(out, "{");
    if (json_dump_callback(object, add_piece, out, JSON_COMPACT | JSON_EMBED) != 0)
        kf_out_of_memory();
    json_decref(object);
}
