/* A tar file whose binaries are rewritten: a layer of an image, or a part of a conda package. It is read,
 * settled together with the others of its stack, and then laid out anew. No name in it ever becomes a path of
 * this machine. */
#ifndef KF_REWRITE_LAYERS_LAYER_H
#define KF_REWRITE_LAYERS_LAYER_H

#include "archive/relay.h"
#include "image/stack.h"
#include "rewrite/layers/tar_header.h"
#include "rewrite/record_text.h"
#include "rewrite/rewriter.h"

/* In the order in which they are brought up to date, since the later ones may list the earlier. */
typedef enum kf_list_kind {
    KF_LIST_NONE,
    KF_LIST_RECORD,
    KF_LIST_CONDA,       /* info/paths.json, or a file of conda-meta */
    KF_LIST_CONDA_NAMES, /* info/files */
    KF_LIST_DPKG,        /* only read, for the owners of files */
} kf_list_kind;

/* A file that may change: a binary, or an installer's list. */
typedef struct kf_layer_file {
    uint64_t start, data; /* the offsets of its header and of its data */
    kf_file_rewriter *rewrite;
    kf_change change;
    kf_range stored;  /* its new bytes, while the layer is loaded */
    kf_digest digest; /* of those */
    kf_list_kind list;
    kf_text text;       /* of a list */
    kf_map listed;      /* from a path in that list to its kf_layer_file */
    const char *edited; /* the list's new text; NULL while it has none */
    bool is_unused;     /* loose code that another file replaces */
    bool is_removed;
} kf_layer_file;

typedef struct kf_layer_entry {
    kf_tar_header header;
    struct kf_tar_layer *layer;
    kf_layer_file *file;                 /* may be NULL */
    const struct kf_layer_entry *covers; /* what would show at its path without it; may be NULL */
    const char *package;                 /* may be NULL */
    bool is_dpkgs, is_linked_to;
    const char *path; /* in a finished image; NULL when it is in none */
} kf_layer_entry;

typedef struct kf_tar_layer {
    kf_rewriting *whole; /* the image or package */
    bool is_read_once;   /* so it must be kept even if it seems to hold nothing that changes */
    kf_pool pool;
    KF_ARRAY(kf_layer_entry *) entries, files;
    kf_layer listed; /* the same entries for a stack, each with its own as the note */
    uint64_t size;
    bool is_loaded; /* its bytes, and the new ones, are at hand */
    bool is_stale;  /* settling has changed what is to be written */
    kf_source bytes;
    bool owns_bytes;
    kf_scratch results;
} kf_tar_layer;

kf_tar_layer kf_tar_layer_new(kf_rewriting *whole);

/* Each takes the layer as its context. The first lists the entries, and rewrites the binaries. It keeps no
 * copy of a layer that starts with much else, such as a model's weights. If that layer has files after all,
 * it is not loaded, and the second must read it again. That also brings back a layer that was unloaded. */
kf_stream_reader kf_tar_layer_read, kf_tar_layer_reload;

/* Gives its temporary space back. */
void kf_tar_layer_unload(kf_tar_layer *layer);
void kf_tar_layer_free(kf_tar_layer *layer);

/* Stacks layers, the lowest first, and decides which files go and what the lists must say. A layer may be
 * settled alone, and later with others. `is_whole` says that they make a finished image. */
kf_status kf_settle_layers(kf_tar_layer *const *layers, size_t count, bool is_whole, kf_error *error);

bool kf_tar_layer_changes(const kf_tar_layer *layer);

/* The size of an entry's data in the result. */
uint64_t kf_layer_entry_size(const kf_layer_entry *entry);

/* The new tar file, of a layer that is loaded. */
kf_status kf_tar_layer_lay_out(kf_tar_layer *layer, kf_pieces *output, kf_error *error);

/* Moves the changes of its files with device code to those of the whole. */
void kf_tar_layer_report(kf_tar_layer *layer);

#endif
