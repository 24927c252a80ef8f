/* An image as it would start: its files as a tree, and what its first process is given. */
#ifndef KF_IMAGE_CONTAINER_H
#define KF_IMAGE_CONTAINER_H

#include "image/store.h"
#include "tree/roots.h"

/* "NAME=value", as the configuration sets them. Of two with one name, the later counts. */
kf_words kf_manifest_variables(kf_pool *pool, const kf_manifest *image);

#endif
