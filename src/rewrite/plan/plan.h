/* What is to change in one binary. `slim` and `repair` each fill a plan, and the same writers carry it out.
 */
#ifndef KF_REWRITE_PLAN_PLAN_H
#define KF_REWRITE_PLAN_PLAN_H

#include "formats/binary.h"
#include "formats/slim_record.h"
#include "rewrite/plan/pieces.h"
#include "rewrite/scratch.h"

#include <kernfit/verdict.h>

/* A payload that the input does not have in this form. */
typedef struct kf_payload {
    kf_range stored; /* with no source, there is none */
    kf_compression compression;
    uint64_t size; /* decompressed */
} kf_payload;

typedef struct kf_image_plan {
    bool dropped;
    kf_payload recoded;
} kf_image_plan;

/* What other bytes of the file allow to be done with a module. */
typedef enum kf_freedom {
    KF_FROZEN,  /* nothing */
    KF_IN_DATA, /* it may shrink where it is, though the binary may read it in its own way */
    KF_FIXED,   /* it may shrink where it is */
    KF_MOVABLE, /* it may also move and grow */
} kf_freedom;

typedef struct kf_module_plan {
    uint64_t offset, size; /* of its container; offsets count from the start of the binary */
    kf_freedom freedom;
    kf_pieces added; /* whole entries, to follow the others */
    bool has_record; /* it carries the plan's record */
    bool rebuilt;    /* `content` differs from the container */
    kf_pieces content;
    uint64_t new_offset; /* in the output */
} kf_module_plan;

typedef struct kf_plan {
    kf_source source;
    kf_range file; /* all of `source` */
    kf_binary *binary;
    kf_module_plan *modules; /* one for each of the binary's */
    kf_image_plan *images;   /* likewise */
    kf_slim_record record;   /* empty when none is to be written */
    bool is_object;          /* it is yet to be linked */
    bool must_not_grow;
    kf_pool pool;        /* also for the writers, and for the new bytes that pieces point to */
    kf_scratch *scratch; /* for new payloads */
    kf_result **results; /* of the input, one for each setup, and then NULL */
} kf_plan;

/* Reads the binary that fills `range`, with its loose cubins if `deep`. Modules outside data sections start
 * out frozen. Free the plan in any case. */
kf_status kf_plan_open(kf_range range, const char *path, bool deep, kf_plan *plan, kf_error *error);
void kf_plan_free(kf_plan *plan);

static inline size_t kf_plan_module_count(const kf_plan *plan) {
    return plan->binary->contents.modules.count;
}

static inline const kf_module *kf_plan_module(const kf_plan *plan, size_t module) {
    return &plan->binary->contents.modules.items[module];
}

static inline const kf_image *kf_plan_images(const kf_plan *plan, size_t module) {
    return kf_module_images(&plan->binary->contents, kf_plan_module(plan, module));
}

static inline kf_image_plan *kf_plan_changes(const kf_plan *plan, size_t module) {
    return &plan->images[kf_plan_module(plan, module)->first_image];
}

static inline bool kf_plan_is_device_linked(const kf_plan *plan, size_t module) {
    const kf_role role = kf_plan_module(plan, module)->role;
    return role == KF_ROLE_DEVICE_LINKED || role == KF_ROLE_MAYBE_LINKED;
}

/* The first module that ends after `offset`; the count of modules when there is none. */
size_t kf_plan_module_from(const kf_plan *plan, uint64_t offset);

size_t kf_plan_kept_images(const kf_plan *plan, size_t module);
void kf_plan_keep_module(kf_plan *plan, size_t module);
bool kf_plan_changes_module(const kf_plan *plan, size_t module);
bool kf_plan_changes_anything(const kf_plan *plan);

/* Fills the `content` of each module, and finds a place for the record. */
kf_status kf_plan_build_modules(kf_plan *plan, kf_error *error);

/* Overwrites a rebuilt module where it is. */
kf_status kf_plan_patch_in_place(const kf_plan *plan, size_t module, kf_patched *patched, kf_error *error);

/* The same for each module of this freedom. */
kf_status kf_plan_patch_all(const kf_plan *plan, kf_freedom freedom, kf_patched *patched, kf_error *error);

/* An image, decompressed, with a NUL after it. The caller frees it. */
kf_status kf_read_whole_image(const kf_binary *binary, size_t image, uint8_t **bytes, kf_error *error);

/* Stores `bytes` in the scratch file, with zstd or LZ4; or as they are, when that is no larger. A bundle has
 * no such choice, and passes `always`. */
kf_status kf_compress(kf_compression compression, bool always, const void *bytes, size_t size,
                      kf_scratch *scratch, kf_payload *payload, kf_error *error);

/* An image of the plan's binary in another compression. */
kf_status kf_recode(const kf_plan *plan, size_t image, kf_compression compression, kf_payload *payload,
                    kf_error *error);

/* Adds a cubin to a module, as fatbinary would write it. `model` is the header of the entry that it was made
 * from. */
kf_status kf_add_cubin_entry(kf_plan *plan, size_t module, const kf_view *cubin, kf_target target,
                             kf_range model, kf_error *error);

/* The module of `written` that one of `plan` became; SIZE_MAX when there is none. */
size_t kf_written_module(const kf_plan *plan, size_t module, const kf_plan *written);

/* Holds a written binary, read back like any other, against its plan. Each module has its role, and starts
 * with the images that were to stay, in order and byte for byte. */
kf_status kf_confirm_images(const kf_plan *plan, const kf_plan *written, kf_error *error);

#endif
