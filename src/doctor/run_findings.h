/* Turns the suspects of a watched run into findings. The words say what was seen, and the cures are those of
 * the checks of files. */
#ifndef KF_DOCTOR_RUN_FINDINGS_H
#define KF_DOCTOR_RUN_FINDINGS_H

#include "doctor/error_codes.h"
#include "doctor/examination.h"
#include "doctor/run_suspects.h"

typedef struct kf_run_inquiry {
    kf_examination *exam; /* after its checks */
    const kf_suspects *suspects;
    kf_finding_list findings;
    kf_map strays; /* packages made up for the files that have none */
} kf_run_inquiry;

void kf_judge_libraries(kf_run_inquiry *in);
void kf_judge_failed_loads(kf_run_inquiry *in);
void kf_judge_faults(kf_run_inquiry *in);
void kf_judge_slow_loads(kf_run_inquiry *in);

/* What those share. */

/* A copy of the examination, in which a check may report without leaving a trace. */
kf_examination *kf_rehearsal_of(const kf_examination *exam);

/* The first finding of a rehearsal; all zeros when it has none. */
kf_finding kf_rehearsed(const kf_examination *rehearsal);

/* A fresh copy of the package that answers for a file: its owner, or else one that uses its owner. */
kf_examined *kf_answering_for(kf_run_inquiry *in, const char *path);

/* Whether the run opened one of the package's own files. */
bool kf_was_loaded(const kf_run_inquiry *in, const kf_package *package);

/* "libfoo.so of foo 1.0", or the path of a file that has no package. */
const char *kf_file_in_words(const kf_run_inquiry *in, const char *path);

/* Its row is never NULL. The words are like "error 209 (no kernel image is available)". */
const kf_error_code *kf_cuda_error_numbered(int number);
const char *kf_error_in_words(kf_pool *pool, int number);

/* `examined` is NULL for the machine. */
void kf_add_seen(kf_run_inquiry *in, const kf_examined *examined, kf_finding finding);

#endif
