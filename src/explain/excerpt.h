/* Reads a log of any size in bounded memory. */
#ifndef KF_EXPLAIN_EXCERPT_H
#define KF_EXPLAIN_EXCERPT_H

#include "support/pool.h"

/* Gives all of a short text. Of a long one it gives the start, the end, and the lines around the first few
 * different places where each known pattern may be. `path` may be "-". Free `excerpt` in any case. */
kf_status kf_read_excerpt(const char *path, kf_text *excerpt, kf_error *error);

#endif
