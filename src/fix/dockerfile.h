/* Steps for an image, which is changed by building it again, or by the options that start it. */
#ifndef KF_FIX_DOCKERFILE_H
#define KF_FIX_DOCKERFILE_H

#include "fix/cure.h"

/* Gives the shell's command for one step, which has no other after it; NULL for none. */
typedef const char *kf_step_speller(kf_pool *pool, const kf_step *step, const void *context);

/* An ENV or RUN line for each step, with a newline between them. NULL when there is none, or when a word
 * would break a line. */
const char *kf_spell_dockerfile(kf_pool *pool, const kf_step *steps, kf_step_speller *spell,
                                const void *context);

/* "-e NAME=value", for steps that only set variables; else NULL. */
const char *kf_spell_run_options(kf_pool *pool, const kf_step *steps);

#endif
