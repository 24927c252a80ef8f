/* What a file's record of `kernfit slim` adds to its verdict. Slimming removes the very images that would
 * show which modules a GPU needs. */
#ifndef KF_VERDICT_SLIMMED_H
#define KF_VERDICT_SLIMMED_H

#include "verdict/judgement.h"

/* Covers a module in which nothing fits, if the file was slimmed for this GPU and did not need it then. */
const kf_gap *kf_gap_of_slimming(const kf_judgement *judgement, size_t module);

/* Whether kernels that this GPU could load were dropped. */
bool kf_lost_code_to_slimming(const kf_judgement *judgement);

#endif
