/* How the reader of an archive hands out its members. */
#ifndef KF_ARCHIVE_MEMBER_H
#define KF_ARCHIVE_MEMBER_H

#include "archive/stream.h"
#include "support/workers.h"

typedef struct kf_member {
    const char *name;          /* NULL for the contents of a compressed file */
    kf_stream *data;           /* NULL for a link, a device, or an object that a thin library only names */
    const char *hard_link;     /* another name of this file, from the archive's root; may be NULL */
    const char *symbolic_link; /* the target as it is stored; may be NULL */
    uint64_t size;             /* as stated in a tar or cpio header; otherwise 0 */
    bool is_sparse;
    bool may_be_linked; /* a link elsewhere in the archive may give it another name */
} kf_member;

typedef struct kf_member_visitor {
    /* A failure ends the reading. The members of a zip file come from several threads. */
    kf_status (*visit)(void *context, const kf_member *member, kf_error *error);
    /* Refuses a zip file whose members add up to too many bytes, before any is read. */
    kf_status (*allow)(void *context, uint64_t bytes, kf_error *error);
    void *context;
    kf_workers *workers;
    bool is_nested; /* what holds the archive would show a cut, so a tar file needs no mark at its end */
    bool is_layer;  /* of a container image, whose last block may be incomplete */
} kf_member_visitor;

typedef kf_status kf_archive_reader(kf_stream *stream, const kf_member_visitor *visitor, kf_error *error);

/* Hands out what a compressed file holds. */
static inline kf_status kf_visit_decoded(const kf_member_visitor *visitor, kf_pull *pull, void *decoder,
                                         kf_error *error) {
    kf_stream decoded = {.pull = pull, .context = decoder};
    return visitor->visit(visitor->context, &(kf_member){.data = &decoded}, error);
}

#endif
