/* A project's own expected gaps, from a JSON file. docs/release.md has the format. */
#ifndef KF_GATE_EXPECT_H
#define KF_GATE_EXPECT_H

#include "support/pool.h"

#include <kernfit/verdict.h>

typedef KF_ARRAY(const kf_gap *) kf_gap_list;

/* Adds the file's entries. Errors name the file. */
kf_status kf_gap_list_read(kf_pool *pool, kf_gap_list *gaps, const char *path, kf_error *error);

#endif
