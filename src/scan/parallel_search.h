/* Searches far ahead in a file's data on all cores, since copying it out of the cache is what takes the time.
 */
#ifndef KF_SCAN_PARALLEL_SEARCH_H
#define KF_SCAN_PARALLEL_SEARCH_H

#include "formats/reader.h"

/* `context` is the kf_workers. */
kf_fast_search kf_search_on_all_cores;

#endif
