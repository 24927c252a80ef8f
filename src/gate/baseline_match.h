/* Which file of a new release stands for one of an earlier release, whatever versions their paths hold. */
#ifndef KF_GATE_BASELINE_MATCH_H
#define KF_GATE_BASELINE_MATCH_H

#include "survey/survey.h"

/* A survey's readable files, sorted so that a match takes logarithmic time. */
typedef KF_ARRAY(struct kf_indexed_file) kf_file_index;

kf_file_index kf_file_index_build(kf_pool *pool, const kf_survey *survey);

/* Of the files whose name is the same but for versions, the one whose path is most alike. NULL if
 * there is none. */
const kf_file *kf_baseline_match(const kf_file_index *index, const char *earlier_path);

#endif
