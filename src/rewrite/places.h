/* Where a path really leads. Rewriting works with paths "on disk": absolute ones of this machine, with no
 * link before their last component. Links on the way are followed in the tree that they belong to. */
#ifndef KF_REWRITE_PLACES_H
#define KF_REWRITE_PLACES_H

#include "tree/roots.h"

/* For a path as a person gave it. The place's path is absolute, and its tree's name is on disk. */
kf_place kf_absolute_place(kf_pool *pool, const char *path);

/* For a path on disk that lies in this tree. */
kf_place kf_place_in(const kf_tree *tree, const char *on_disk);

/* The first follows a link at the end, and gives NULL when there is no such file. The second does not, and
 * gives NULL when there is no such folder. */
const char *kf_target_on_disk(kf_pool *pool, kf_place place);
const char *kf_name_on_disk(kf_pool *pool, kf_place place);

/* What a link holds; NULL where the system cannot tell. */
const char *kf_link_text(kf_pool *pool, kf_place link);

/* What a link that leads somewhere names, which may be another link. */
const char *kf_next_on_disk(kf_pool *pool, kf_place link);

bool kf_is_within(const char *path, const char *folder);

/* Whether a folder is a venv or a conda environment. */
bool kf_is_environment(const kf_tree *tree, const char *folder);

/* Whether a folder on disk is where uv or conda keeps the files for later installs. */
bool kf_is_installer_cache(const char *folder);

/* Whether a path lies in `folder`, and in no such cache below it. */
bool kf_belongs_to(kf_pool *pool, const char *path, const char *folder);

/* The environment, or else the site-packages, that the path passes through; on disk. May be NULL. */
const char *kf_environment_around(kf_pool *pool, kf_place place);

#endif
