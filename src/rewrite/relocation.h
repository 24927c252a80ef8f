/* Makes the copy of an environment use itself, and not the original. */
#ifndef KF_REWRITE_RELOCATION_H
#define KF_REWRITE_RELOCATION_H

#include "rewrite/places.h"

/* A folder and its copy. Each path is as a program in that tree would spell it. */
typedef struct kf_relocation {
    kf_place from, to;
} kf_relocation;

/* Fails when scripts could not be made to name the copy. */
kf_status kf_require_relocatable(const kf_relocation *move, kf_error *error);

/* Whether a file, given from its environment's folder on, is of a kind that names that folder. */
bool kf_may_name_environment(const char *path);

/* Fills `text` with the file's new contents, or leaves it empty if there is nothing to change. */
kf_status kf_relocate_text(const kf_relocation *move, kf_range file, kf_text *text, kf_error *error);

/* What the copy of a link on disk must hold, to lead to the copy of its target or else to the same file as
 * before. NULL when it may stay as it is. */
const char *kf_relocate_link(kf_pool *pool, const kf_relocation *move, const char *link);

#endif
