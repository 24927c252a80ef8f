/* How the reader of an archive hands out its members. */
#ifndef KF_ARCHIVE_MEMBER_H
#define KF_ARCHIVE_MEMBER_H

#include "archive/stream.h"
#include "support/pool.h"
#include "support/workers.h"

typedef struct kf_member {
    const char *name;          /* NULL for the contents of a compressed file */
    kf_stream *data;           /* NULL for a link, a device, or an object that a thin library only names */
    const char *hard_link;     /* another name of this file, from the archive's root; may be NULL */
    const char *symbolic_link; /* the target as it is stored; may be NULL */
    uint64_t size;             /* as stated in a tar or cpio header; otherwise 0 */
    uint64_t offset;           /* of its data in a tar file; its number in a squashfs image */
    int64_t written;
    bool is_folder; /* only a layer hands these out */
    bool is_executable, is_sparse;
    bool has_no_checksum; /* so nothing is gained by reading it to its end */
    bool may_be_linked;   /* a link elsewhere in the archive may give it another name */
} kf_member;

/* Where an archive ends in its stream, so that what follows can be read too. */
typedef struct kf_rest {
    bool reached;
    kf_text unread; /* taken from the stream, but not part of the archive */
} kf_rest;

typedef struct kf_member_visitor {
    /* A failure ends the reading. The members of a zip file come from several threads. */
    kf_status (*visit)(void *context, const kf_member *member, kf_error *error);
    /* Refuses a zip file whose members add up to too many bytes, before any is read. */
    kf_status (*allow)(void *context, uint64_t bytes, kf_error *error);
    void *context;
    kf_workers *workers;
    bool is_nested; /* what holds the archive would show a cut, so a tar file needs no mark at its end */
    bool is_layer;  /* of a container image, whose last block may be incomplete */
    kf_rest *rest;  /* NULL when nothing that follows is wanted */
} kf_member_visitor;

typedef kf_status kf_archive_reader(kf_stream *stream, const kf_member_visitor *visitor, kf_error *error);

/* Says that the archive ended `size` bytes before the stream's position. */
void kf_leave_rest(const kf_member_visitor *visitor, const void *unread, size_t size);

/* Hands out a symbolic link whose target is all of `data`. */
kf_status kf_visit_link(const kf_member_visitor *visitor, const char *name, kf_stream *data, kf_error *error);

/* Where a symbolic link that is the member `name` leads, as a member's name. */
const char *kf_link_target(kf_pool *pool, const char *name, const char *stored);

/* For a member's name that a Windows program wrote. */
void kf_use_forward_slashes(char *name);

/* Hands out what a compressed file holds. */
static inline kf_status kf_visit_decoded(const kf_member_visitor *visitor, kf_pull *pull, void *decoder,
                                         kf_error *error) {
    kf_stream decoded = {.pull = pull, .context = decoder};
    return visitor->visit(visitor->context, &(kf_member){.data = &decoded}, error);
}

#endif
