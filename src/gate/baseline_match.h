/* Which file of a new release stands for one of an earlier release, whatever versions their paths hold. */
#ifndef KF_GATE_BASELINE_MATCH_H
#define KF_GATE_BASELINE_MATCH_H

#include "survey/survey.h"

/* Of the readable files whose name is the same but for versions, the one whose path is most alike. NULL if
 * there is none. */
const kf_file *kf_baseline_match(const kf_survey *survey, const char *earlier_path);

#endif
