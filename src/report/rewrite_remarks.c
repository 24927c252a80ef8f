/* Why a file was left unchanged, and the warnings about those that were changed. */
#include "report/rewrite.h"

#include <string.h>

enum { REMARKS_SHOWN = 10, NAMED_FOR_A_REASON = 3 };

typedef struct remark {
    const kf_change *archive; /* NULL for a file on disk */
    const kf_change *change;
    size_t others; /* how many more files have the same reason and warning */
} remark;

typedef struct remarks {
    KF_ARRAY(remark) shown;
    size_t left_out;
    kf_pool pool;
} remarks;

static const char *reason_of(const kf_change *change) {
    return change->fate == KF_FATE_FAILED ? "" : kf_text_string(&change->reason);
}

/* The line on which this file is counted, or NULL if it needs its own. A warning gets one line. A reason gets
 * a few, because people want the names of the files that were left unchanged. */
static remark *find_remark_to_join(const remarks *found, const kf_change *change) {
    size_t lines_left = *reason_of(change) ? NAMED_FOR_A_REASON : 1;
    for (size_t i = 0; i < found->shown.count; i++) {
        const kf_change *other = found->shown.items[i].change;
        if (strcmp(reason_of(other), reason_of(change)) == 0 &&
            strcmp(kf_text_string(&other->warning), kf_text_string(&change->warning)) == 0 &&
            --lines_left == 0)
            return &found->shown.items[i];
    }
    return NULL;
}

static void gather(remarks *found, bool verbose, const kf_change *archive, const kf_change *change) {
    if (*reason_of(change) || change->warning.size) {
        remark *same = verbose ? NULL : find_remark_to_join(found, change);
        if (same)
            same->others++;
        else if (verbose || found->shown.count < REMARKS_SHOWN)
            KF_APPEND(&found->pool, found->shown, ((remark){archive, change, 0}));
        else
            found->left_out++;
    }
    for (size_t i = 0; i < change->members.count; i++)
        gather(found, verbose, change, &change->members.items[i]);
}

static void write_line(kf_text *out, kf_style style, remark about, const char *label, const kf_text *words) {
    kf_text line = {0};
    if (about.archive) {
        kf_text_add_printable(&line, about.archive->path);
        kf_text_add(&line, "/");
    }
    kf_text_add_printable(&line, about.change->path);
    if (about.others)
        kf_text_add(&line, " and %zu more", about.others);
    kf_text_add(&line, ": %s: ", label);
    kf_text_add_printable(&line, kf_text_string(words));
    kf_text_add_paragraph(out, style, 0, kf_text_string(&line));
    kf_text_free(&line);
}

void kf_rewrite_write_remarks(kf_text *out, const kf_rewrite_summary *summary) {
    remarks found = {0};
    for (size_t i = 0; i < summary->report->files.count; i++)
        gather(&found, summary->verbose, NULL, &summary->report->files.items[i]);
    kf_text_add(out, "%s", found.shown.count ? "\n" : "");
    for (size_t i = 0; i < found.shown.count; i++) {
        const remark one = found.shown.items[i];
        if (*reason_of(one.change))
            write_line(out, summary->style, one, "left unchanged", &one.change->reason);
        if (one.change->warning.size)
            write_line(out, summary->style, one, "warning", &one.change->warning);
    }
    if (found.left_out)
        kf_text_add(out, "And %zu more; --verbose lists all.\n", found.left_out);
    kf_pool_free(&found.pool);
}
