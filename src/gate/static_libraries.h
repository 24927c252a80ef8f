/* An object in a static library is judged alone, but is one module among many once it is linked. So the
 * evidence that sets a module aside sets such an object aside too. */
#ifndef KF_GATE_STATIC_LIBRARIES_H
#define KF_GATE_STATIC_LIBRARIES_H

#include "survey/survey.h"

kf_status kf_weigh_static_libraries(kf_survey *survey, size_t setup, kf_error *error);

#endif
