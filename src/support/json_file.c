#include "support/json_file.h"

#include "base/limits.h"
#include "formats/reader.h"
#include "support/text_file.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static kf_status parse(const kf_view *text, json_t **root, kf_error *error) {
    const size_t skipped = text->size >= 3 && memcmp(text->bytes, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    json_error_t cause;
    *root =
        json_loadb((const char *)text->bytes + skipped, text->size - skipped, JSON_REJECT_DUPLICATES, &cause);
    return *root ? KF_OK
                 : KF_FAIL(error, KF_ERROR_ARGUMENT, "line %d is not JSON in UTF-8: %s", cause.line,
                           cause.text);
}

kf_status kf_json_read_range(kf_range range, json_t **root, kf_error *error) {
    *root = NULL;
    kf_view text;
    KF_TRY(kf_view_open(range, 0, range.size, "it", &text, error));
    const kf_status status = parse(&text, root, error);
    kf_view_close(&text);
    return status;
}

kf_status kf_json_read_file(const char *path, json_t **root, kf_error *error) {
    *root = NULL;
    kf_source source;
    KF_TRY(kf_source_open(path, &source, error));
    const kf_status status = kf_json_read_range(kf_range_of(&source), root, error);
    kf_source_close(&source);
    return status;
}

kf_status kf_json_read_input(const char *path, json_t **root, kf_error *error) {
    *root = NULL;
    kf_text text;
    kf_status status = kf_text_read_file(path, KF_MAX_IMAGE_BYTES, &text, error);
    if (status == KF_OK)
        status = parse(&(kf_view){.bytes = (const uint8_t *)kf_text_string(&text), .size = text.size}, root,
                       error);
    kf_text_free(&text);
    return status;
}
