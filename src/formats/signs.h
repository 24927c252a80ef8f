/* What the names in a host binary show of how it treats its device code. */
#ifndef KF_FORMATS_SIGNS_H
#define KF_FORMATS_SIGNS_H

#include "formats/contents.h"
#include "formats/reader.h"

/* Searches `file`, which is the binary that `info` describes. Any other than a host binary shows nothing. */
kf_status kf_find_sign(kf_range file, const kf_binary_info *info, kf_sign sign, bool *found, kf_error *error);

#endif
