/* The verdict on the main framework of a text, also from what the catalogue cannot know: the targets that
 * PyTorch lists, or the CUDA of a build from elsewhere. */
#ifndef KF_EXPLAIN_VERDICT_H
#define KF_EXPLAIN_VERDICT_H

#include "explain/explain.h"
#include "explain/reported.h"

/* Sets the build and the verdict of `explanation`, and gives the failure, which may have no message. */
kf_finding kf_judge_reported(kf_pool *pool, const kf_reported *report, kf_explanation *explanation);

#endif
