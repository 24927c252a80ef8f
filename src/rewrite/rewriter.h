/* The steps that `slim` and `repair` share. Each command only fills the plan of a binary. */
#ifndef KF_REWRITE_REWRITER_H
#define KF_REWRITE_REWRITER_H

#include "rewrite/plan/plan.h"
#include "rewrite/rewrite.h"
#include "support/workers.h"

typedef struct kf_rewriting kf_rewriting;

typedef struct kf_rewriter {
    const kf_rewrite_options *options;
    const char *activity; /* for the progress bar */
    bool writes;          /* otherwise sizes are only worked out */
    bool drops_code;
    kf_workers workers;
    uint64_t bytes_done, bytes_in_all;
    void *context;
    /* Either may refuse, which leaves the binary as it is. `confirm` gets the result, read back and judged.
     */
    kf_status (*fill_plan)(kf_rewriting *file, kf_plan *plan, kf_error *error);
    kf_status (*confirm)(kf_rewriting *file, const kf_plan *plan, const kf_plan *written, kf_error *error);
} kf_rewriter;

/* One file on its way through. Nothing is stored unless it changes, and the rewriter writes. */
struct kf_rewriting {
    kf_rewriter *rewriter;
    kf_range input;
    const char *path; /* that expected gaps are matched against */
    kf_storer *store;
    void *store_context;
    kf_range stored;
    kf_change *change;
    bool needs_bytes;       /* it is stored even in a dry run, since its archive's size depends on them */
    uint64_t bytes_done;    /* that the progress bar has counted */
    bool is_for_other_gpus; /* an object that its static library runs without */
    kf_slim_record
        *library_record; /* such an object can hold no record, so it leaves its own here, for the others */
};

static inline bool kf_rewriting_stores(const kf_rewriting *file) {
    return file->rewriter->writes || file->needs_bytes;
}

typedef kf_status kf_file_rewriter(kf_rewriting *file, kf_error *error);

kf_file_rewriter kf_rewrite_binary, kf_rewrite_static_library, kf_rewrite_wheel, kf_rewrite_conda;

/* What rewrites a file that starts with these bytes; NULL when it can hold no device code, or is another
 * archive. */
kf_file_rewriter *kf_rewriter_of(const uint8_t *start, size_t size);

/* Runs `rewrite`. A refusal is no failure: it becomes the change's reason. */
kf_status kf_rewrite_or_leave(kf_file_rewriter *rewrite, kf_rewriting *file, kf_error *error);

/* Moves the progress bar by some bytes of the input. Any thread may call it. */
void kf_rewriting_advance(kf_rewriting *file, uint64_t bytes);

/* Records the new size, and stores the pieces if the rewriter writes or their bytes are needed. */
kf_status kf_rewriting_finish(kf_rewriting *file, const kf_pieces *output, kf_error *error);

/* What rewrites a zip file of this name; NULL when these first bytes are not those of one. */
kf_file_rewriter *kf_package_rewriter_of(const char *path, const uint8_t *start, size_t size);

/* For a file that nothing rewrites. If it is an archive, its change says that it was not opened. */
void kf_leave_if_archive(kf_change *change);

/* Fails if recompressing alone would make an archive larger, as where that compresses better by itself. */
kf_status kf_require_gain(const kf_rewriting *archive, uint64_t size, kf_error *error);

void kf_change_add_sums(kf_change_sums *sums, kf_change_sums more);

/* Adds what happened to a member to its archive's change. */
void kf_change_absorb(kf_change *archive, const kf_change *member);

/* Finds the loose code files that no named GPU loads, and that another one replaces. --deep marks them as
 * removed. */
void kf_remove_unused_code_files(const kf_rewriter *rewriter, kf_change *const *changes, size_t count);
void kf_mark_unused_code_file(kf_change *change, bool is_removed);

/* Takes `text` over. */
void kf_rewrite_add_note(kf_rewrite_report *report, kf_text *text);

/* Takes every path of the options through the rewriter. */
kf_status kf_rewrite_paths(kf_rewriter *rewriter, kf_rewrite_report *report, kf_error *error);

#endif
