#include "report/style.h"

void kf_text_add_size_column(kf_text *out, uint64_t bytes) {
    kf_text size = {0};
    kf_text_add_size(&size, bytes);
    kf_text_add(out, " %12s", kf_text_string(&size));
    kf_text_free(&size);
}

void kf_text_add_share_column(kf_text *out, uint64_t part, uint64_t whole) {
    kf_text_add(out, " %4.0f%%", whole ? 100 * (double)part / (double)whole : 0);
}
