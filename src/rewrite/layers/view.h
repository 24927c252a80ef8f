/* The entries of layers by their paths, as a container would find them. */
#ifndef KF_REWRITE_LAYERS_VIEW_H
#define KF_REWRITE_LAYERS_VIEW_H

#include "rewrite/layers/layer.h"

typedef struct kf_view_node {
    struct kf_view_node *parent; /* NULL for the root */
    const char *name;
    kf_layer_entry *entry; /* for a hard link, that with the data. NULL for a folder */
    kf_map children;
    bool is_deleted;
} kf_view_node;

/* All zeros is an empty one. It must not move. */
typedef struct kf_layer_view {
    kf_pool pool;
    kf_view_node root;
    KF_ARRAY(kf_view_node *) nodes; /* of all but folders, in the order of the layers */
} kf_layer_view;

void kf_view_add_layer(kf_layer_view *view, const kf_tar_layer *layer);

/* Whether no later entry has replaced or deleted it, or a folder above it. */
bool kf_view_shows(const kf_view_node *node);

/* Follows links, none of which leads out of the root. NULL when there is nothing. */
kf_view_node *kf_view_find(kf_layer_view *view, kf_view_node *folder, const char *path);

#endif
