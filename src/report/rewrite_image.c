/* What the report of `slim` or `repair` says of a container image as a whole. */
#include "report/rewrite.h"

#include "report/json.h"

enum { PARTS_SHOWN = 8 };

static void write_sizes(kf_text *out, uint64_t before, uint64_t after, const char *name) {
    kf_text_add_size_column(out, before);
    kf_text_add_size_column(out, after);
    kf_text_add_share_column(out, before - KF_MIN(before, after), before);
    kf_text_add(out, "  %s\n", name);
}

void kf_rewrite_write_image_sizes(kf_text *out, const kf_change *change) {
    const kf_image_account *image = change->image;
    kf_text_add(out, "\n %12s %12s %5s  %zu of ", "before", "after", "saved", image->rewritten_layers);
    kf_text_add_count(out, image->layers, "layer");
    kf_text_add(out, " changed\n");
    write_sizes(out, change->bytes_before, change->bytes_after,
                image->is_compressed ? "to pull" : "to pull, from layers that were not compressed");
    write_sizes(out, image->unpacked_before, image->unpacked_after, "unpacked");
}

static void write_remainder(kf_text *out, const kf_remainder *part, uint64_t whole) {
    kf_text_add_size_column(out, part->bytes);
    kf_text_add_size_column(out, part->code_bytes);
    kf_text_add_share_column(out, part->bytes, whole);
    kf_text_add(out, "  ");
    kf_text_add_printable(out, part->name);
    kf_text_add(out, "\n");
}

void kf_rewrite_write_image_remains(kf_text *out, const kf_rewrite_summary *summary,
                                    const kf_image_account *image) {
    if (!image->remains.count)
        return;
    kf_text_add(out, "\n %12s %12s %5s  what remains\n", "unpacked", "device code", "share");
    kf_remainder rest = {.name = "all else; --verbose lists it"};
    for (size_t i = 0; i < image->remains.count; i++) {
        const kf_remainder *part = image->remains.items[i];
        if (summary->verbose || i < PARTS_SHOWN) {
            write_remainder(out, part, image->unpacked_after);
        } else {
            rest.bytes += part->bytes;
            rest.code_bytes += part->code_bytes;
        }
    }
    if (rest.bytes)
        write_remainder(out, &rest, image->unpacked_after);
}

json_t *kf_rewrite_image_json(const kf_image_account *image) {
    if (!image)
        return json_null();
    json_t *remains = json_array();
    for (size_t i = 0; i < image->remains.count; i++) {
        const kf_remainder *part = image->remains.items[i];
        json_array_append_new(remains,
                              json_pack("{so sI sI}", "name", kf_json_text(part->name), "bytes",
                                        (json_int_t)part->bytes, "code_bytes", (json_int_t)part->code_bytes));
    }
    return json_pack("{sI sI sI sI so}", "unpacked_before", (json_int_t)image->unpacked_before,
                     "unpacked_after", (json_int_t)image->unpacked_after, "layers", (json_int_t)image->layers,
                     "rewritten_layers", (json_int_t)image->rewritten_layers, "remains", remains);
}
