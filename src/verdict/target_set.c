#include "verdict/target_set.h"

#include "target/target.h"

#include <string.h>

bool kf_target_set_add(kf_target_set *set, kf_target_total more) {
    size_t at = 0;
    for (size_t end = set->count; at < end;) {
        const size_t middle = at + (end - at) / 2;
        if (kf_target_compare(set->items[middle].target, more.target) < 0)
            at = middle + 1;
        else
            end = middle;
    }
    if (at == set->count || kf_target_compare(set->items[at].target, more.target) != 0) {
        if (!KF_RESERVE(*set, set->count + 1))
            return false;
        memmove(&set->items[at + 1], &set->items[at], (set->count++ - at) * sizeof more);
        set->items[at] = (kf_target_total){.target = more.target};
    }
    set->items[at].images += more.images;
    set->items[at].stored_bytes += more.stored_bytes;
    set->items[at].bytes += more.bytes;
    set->items[at].download_bytes += more.download_bytes;
    return true;
}

bool kf_target_set_add_images(kf_target_set *set, const kf_image *images, size_t count) {
    for (size_t i = 0; i < count; i++) {
        kf_target_total one = {images[i].target, 1, images[i].stored_size, images[i].size, 0};
        if (images[i].bundle_offset ||
            images[i].concatenated) { /* several are compressed as one, so share it out evenly */
            size_t first = i;
            size_t end = i;
            while (first && images[first - 1].offset == images[i].offset)
                first--;
            while (end < count && images[end].offset == images[i].offset)
                end++;
            one.stored_bytes /= KF_MAX(end - first, 1);
        }
        if (!kf_target_set_add(set, one))
            return false;
    }
    return true;
}

void kf_text_add_targets(kf_text *text, const kf_target_set *set) {
    static const char *const kinds[] = {
        [KF_CODE_UNKNOWN] = "entries of an unknown kind",
        [KF_CODE_SASS] = "machine code for ",
        [KF_CODE_PTX] = "PTX for ",
        [KF_CODE_LTO] = "LTO IR for ",
        [KF_CODE_AMD] = "AMD code for ",
        [KF_CODE_BITCODE] = "LLVM bitcode for ",
        [KF_CODE_SPIRV] = "SPIR-V for ",
        [KF_CODE_TILE] = "Tile IR for ",
    };
    if (set->count == 0)
        kf_text_add(text, "no image at all");
    for (size_t first = 0, end = 0; first < set->count; first = end) {
        const uint8_t kind = set->items[first].target.kind;
        while (end < set->count && set->items[end].target.kind == kind)
            end++;
        if (first)
            kf_text_add(text, end == set->count ? ", and " : ", ");
        kf_text_add(text, "%s", kinds[kind]);
        for (size_t i = first; i < end && kind != KF_CODE_UNKNOWN; i++) {
            char name[KF_TARGET_NAME_SIZE];
            kf_text_add(text, "%s%s", kf_list_separator(i - first, end - first),
                        kf_target_name(set->items[i].target, name));
        }
    }
}
