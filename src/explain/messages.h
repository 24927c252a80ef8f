/* The rows of data/messages.toml that fit a text. */
#ifndef KF_EXPLAIN_MESSAGES_H
#define KF_EXPLAIN_MESSAGES_H

#include "explain/codes.h"
#include "explain/reported.h"

/* The data file describes these. */
typedef enum kf_bearing {
    KF_BEARING_CAUSE,
    KF_BEARING_MISFIT,
    KF_BEARING_CODE,
    KF_BEARING_EFFECT,
    KF_BEARING_WARNING,
    KF_BEARING_HARMLESS,
} kf_bearing;

typedef struct kf_answer {
    kf_bearing role;
    kf_finding finding;
    kf_finding_list others; /* causes that the text also allows, the likeliest first */
    const char *decides;    /* the one fact that tells them apart; NULL without others */
} kf_answer;

typedef KF_ARRAY(kf_answer) kf_answers;

/* In the order of the rows. The error code has an answer too, if the text has one. */
kf_answers kf_answer_messages(kf_pool *pool, const kf_reported *report, const kf_found_code *code);

/* Every pattern that a row or a fact rests on. */
kf_words kf_message_patterns(kf_pool *pool);

#endif
