/* The files of a layer that passes only once. In that pass, text is kept, and each large binary is shown to a
 * rehearsal, of which exactly the bytes that it reads are kept. Any other read is still answered: gzip is
 * decoded again from the nearest bookmark, and other compressions from the layer's start. */
#ifndef KF_IMAGE_KEPT_H
#define KF_IMAGE_KEPT_H

#include "image/stack.h"
#include "image/store.h"

typedef struct kf_foresight {
    /* Reads the one file of `tree` as it will be read later. It is called from several threads. */
    void (*rehearse)(const void *context, const kf_tree *tree, const char *path);
    const void *context;
    kf_fast_search *search; /* whose answers are kept in place of the bytes. Its context is a kf_workers */
} kf_foresight;

/* The temporary file that the layers of one store share. Start with the first two fields and the lock. */
typedef struct kf_keeper {
    kf_store *store;
    kf_foresight foresight;
    pthread_mutex_t lock;
    kf_source file; /* open once its size is not 0 */
    atomic_uint_least64_t text_bytes;
    kf_error
        failure; /* of the first read that failed after the pass, which its reader may have passed over */
} kf_keeper;

typedef struct kf_kept_layer kf_kept_layer;

/* Reads a layer. Free the result in any case. */
kf_status kf_keep_layer(kf_keeper *keeper, const kf_blob *blob, kf_kept_layer **layer, kf_error *error);
void kf_kept_layer_free(kf_kept_layer *layer);

const kf_layer *kf_kept_entries(const kf_kept_layer *layer);

/* Opens an entry of such a layer. Any thread may read it. */
kf_entry_opener kf_open_kept;

#endif
