#ifndef KF_VERDICT_LACK_H
#define KF_VERDICT_LACK_H

#include "verdict/judgement.h"

/* Sets `lack` in the standing of a judgement that has its verdict. */
kf_status kf_describe_lack(kf_judgement *judgement);

#endif
