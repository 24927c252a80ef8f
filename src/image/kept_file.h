/* What the pass over a layer and the later reads share. */
#ifndef KF_IMAGE_KEPT_FILE_H
#define KF_IMAGE_KEPT_FILE_H

#include "image/kept.h"

/* Some bytes of a file, and where the keeper has them. */
typedef struct kf_piece {
    uint64_t offset, size, kept_at;
} kf_piece;

typedef struct kf_search_answer {
    uint64_t offset, size, needles_hash, skipped;
} kf_search_answer;

/* The note of an entry. */
typedef struct kf_kept_file {
    KF_ARRAY(kf_piece) pieces; /* ascending, and apart from each other */
    KF_ARRAY(kf_search_answer) answers;
} kf_kept_file;

struct kf_kept_layer {
    kf_layer layer;
    kf_keeper *keeper;
    const kf_blob *blob;
    kf_range tar;                 /* of a layer that lies uncompressed on disk, of which nothing is kept */
    KF_ARRAY(kf_piece) bookmarks; /* by the offset in the tar file; on the heap */
    pthread_mutex_t lock;         /* of all that changes after the pass */
    kf_stream stored;             /* with the next two, the place at which gzip was last decoded */
    kf_inflater *inflater;
    kf_stream decoded;
    int restarts;
};

/* Adds bytes to the keeper's file. */
kf_status kf_keep_bytes(kf_keeper *keeper, const void *bytes, size_t size, uint64_t *kept_at,
                        kf_error *error);

/* Keeps the next `size` bytes of `data`, which are at `offset` in the file and follow its other pieces. */
kf_status kf_keep_piece(kf_entry *file, kf_stream *data, uint64_t offset, uint64_t size, kf_error *error);

kf_kept_file *kf_kept_file_of(kf_entry *file);

/* The question, with no answer yet. */
kf_search_answer kf_search_question(kf_range range, const char *const *needles);

#endif
