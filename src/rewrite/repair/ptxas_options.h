#ifndef KF_REWRITE_REPAIR_PTXAS_OPTIONS_H
#define KF_REWRITE_REPAIR_PTXAS_OPTIONS_H

#include "formats/reader.h"
#include "support/pool.h"

/* Adds the options that a PTX entry stores for the JIT, given the entry's header. They come from a file, so
 * any that is not known to affect only the code or the messages is refused. */
kf_status kf_add_stored_options(kf_pool *pool, kf_range header, kf_words *arguments, kf_error *error);

#endif
