/* The facts of a text by name, as the rows of data/messages.toml test and quote them. */
#ifndef KF_EXPLAIN_FACTS_H
#define KF_EXPLAIN_FACTS_H

#include "explain/search.h"
#include "packages/inventory.h"

typedef struct kf_facts {
    kf_pool *pool;
    kf_map values;
    const struct kf_facts *outer;  /* for what one message shows: the facts of the whole text */
    const kf_inventory *inventory; /* each package is a fact, whose value is its version */
} kf_facts;

/* NULL when it is not known. One that is only true is empty. */
const char *kf_fact(const kf_facts *facts, const char *name);

/* The first value of a name stays. NULL, and a version of 0, add nothing. */
void kf_fact_add(kf_facts *facts, const char *name, const char *value);
void kf_fact_add_cuda(kf_facts *facts, const char *name, int cuda);

/* Adds what a pattern has captured. */
void kf_facts_capture(kf_facts *facts, const kf_searched *text, const kf_match *match);

/* Whether a test such as "torch<2.3", "name~libcuda.so*" or "windows" holds. */
bool kf_facts_meet(const kf_facts *facts, const char *test);

/* Puts values in place of {name} and {name|otherwise}, and drops each [[part]] that lacks one. NULL when one
 * is lacking elsewhere. */
const char *kf_facts_fill(const kf_facts *facts, const char *form);

#endif
