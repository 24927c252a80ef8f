/* What doctor says of the packages that a text lists, without their files. */
#ifndef KF_EXPLAIN_VERDICT_H
#define KF_EXPLAIN_VERDICT_H

#include "explain/explain.h"
#include "explain/reported.h"

/* Sets the build and the verdict of `explanation`, and gives the errors. */
kf_finding_list kf_judge_reported(kf_pool *pool, const kf_reported *report, kf_explanation *explanation);

#endif
