/* What `repair` asks of this machine. Each kind of system has its own system_*.c. */
#ifndef KF_REWRITE_REPAIR_SYSTEM_H
#define KF_REWRITE_REPAIR_SYSTEM_H

#include "support/pool.h"

/* Bytes that other programs may take. */
uint64_t kf_available_memory(kf_pool *pool);

/* The file, link or folder on the way to `path` through which a user other than this one or root could decide
 * what is found there; NULL when there is none. The end of the path need not exist. */
const char *kf_place_open_to_others(kf_pool *pool, const char *path);

/* A link counts as itself. */
bool kf_have_same_owner(const char *path, const char *other);

#endif
