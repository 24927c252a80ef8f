/* What follows from the words that a message has captured. data/messages.toml lists these facts. */
#ifndef KF_EXPLAIN_DEDUCTIONS_H
#define KF_EXPLAIN_DEDUCTIONS_H

#include "explain/facts.h"
#include "survey/setups.h"

void kf_deduce(kf_facts *facts, const kf_setups *setups);

#endif
