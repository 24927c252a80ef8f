/* What the report of `slim` or `repair` says of a container image as a whole. */
#include "report/rewrite.h"

#include "report/json.h"

#include <string.h>

enum { PARTS_SHOWN = 8, COPIES_NAMED = 3 };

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

/* A line for each folder. */
void kf_rewrite_write_second_copies(kf_text *out, const kf_rewrite_summary *summary,
                                    const kf_image_account *image) {
    const kf_second_copy *const copies = image->second_copies.items;
    kf_pool pool = {0};
    kf_words folders = {0};
    for (size_t i = 0; i < image->second_copies.count; i++)
        kf_pool_add_once(&pool, &folders, kf_pool_folder(&pool, copies[i].path));
    if (folders.count)
        kf_text_add(
            out,
            "\nNothing in the image loads these second copies of CUDA's libraries. They were not removed.\n");
    for (size_t f = 0; f < folders.count; f++) {
        kf_words names = {0};
        uint64_t bytes = 0;
        for (size_t i = 0; i < image->second_copies.count; i++)
            if (strcmp(kf_pool_folder(&pool, copies[i].path), folders.items[f]) == 0) {
                KF_APPEND(&pool, names, kf_file_name(copies[i].path));
                bytes += copies[i].bytes;
            }
        kf_text_add_size_column(out, bytes);
        kf_text_add(out, "  ");
        kf_text_add_printable(
            out, kf_compose(&pool, "%s: %s", folders.items[f],
                            kf_pool_list(&pool, &names, summary->verbose ? SIZE_MAX : COPIES_NAMED)));
        kf_text_add(out, "\n");
    }
    kf_pool_free(&pool);
}

static json_t *second_copies_json(const kf_image_account *image) {
    json_t *copies = json_array();
    for (size_t i = 0; i < image->second_copies.count; i++) {
        const kf_second_copy *copy = &image->second_copies.items[i];
        json_array_append_new(copies, json_pack("{so so sI}", "path", kf_json_text(copy->path), "used",
                                                kf_json_text(copy->used), "bytes", (json_int_t)copy->bytes));
    }
    return copies;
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
    return json_pack("{sI sI sI sI so so}", "unpacked_before", (json_int_t)image->unpacked_before,
                     "unpacked_after", (json_int_t)image->unpacked_after, "layers", (json_int_t)image->layers,
                     "rewritten_layers", (json_int_t)image->rewritten_layers, "remains", remains,
                     "second_copies", second_copies_json(image));
}
