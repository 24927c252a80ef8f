/* Cures are worked out as commands for a POSIX shell. For Windows, they are then spelled so that both cmd and
 * PowerShell take them. */
#ifndef KF_DOCTOR_WINDOWS_COMMANDS_H
#define KF_DOCTOR_WINDOWS_COMMANDS_H

#include "doctor/diagnosis.h"

/* They join commands and set variables in different ways. A finding that needs either gets cmd's way as its
 * command, and PowerShell's beside it. A command with a character that one of them would expand is dropped.
 */
void kf_spell_for_windows(kf_pool *pool, kf_finding_list *findings);

#endif
