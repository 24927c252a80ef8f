/* What passes. Every exit status of `check` comes from here. */
#ifndef KF_GATE_POLICY_H
#define KF_GATE_POLICY_H

#include "verdict/judgement.h"

/* The numbers are the exit statuses. */
typedef enum kf_answer { KF_PASSES = 0, KF_DOES_NOT_PASS = 1, KF_CANNOT_TELL = 2 } kf_answer;

/* What passes, beyond the defaults. */
typedef struct kf_policy {
    kf_verdicts allowed, denied;
    bool allows_optional, needs_device_code;
} kf_policy;

/* The standings of many files, added up. All zeros is no file. */
typedef struct kf_tally {
    kf_verdict verdict; /* the worst */
    kf_verdict blocker; /* the worst that the policy does not accept */
} kf_tally;

/* --allow looks at a file's verdict, and --deny at each of its conditions. */
void kf_tally_add(kf_tally *tally, kf_policy policy, kf_standing standing);

/* Adds something that could not be judged, such as a missing library or a broken machine. */
void kf_tally_add_doubt(kf_tally *tally, kf_policy policy);

kf_answer kf_tally_answer(kf_tally tally, kf_policy policy);

/* Whether the policy accepts a bad verdict that does not pass by default. */
bool kf_policy_allows(kf_policy policy, kf_standing standing);

#endif
