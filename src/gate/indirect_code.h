/* Files whose code the driver does not load from them: inputs of a linker, and binaries that ROCm has split.
 */
#ifndef KF_GATE_INDIRECT_CODE_H
#define KF_GATE_INDIRECT_CODE_H

#include "survey/survey.h"

/* Whether it holds only LTO IR, which no driver loads, and is no program that tries to. */
bool kf_is_only_lto(const kf_file *file);

/* Whether it is a host binary whose only code is PTX that it keeps as text. */
bool kf_is_only_text_ptx(const kf_file *file);

/* Whether its code is relocatable, and has not been linked yet. */
bool kf_awaits_link(const kf_file *file, size_t setup);

/* Whether the file's code is in kpack files, and the survey has one of them that runs. */
bool kf_runs_from_kpack(const kf_survey *survey, const kf_file *file, size_t setup);

#endif
