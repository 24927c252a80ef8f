/* Cures are worked out as commands for a POSIX shell. For Windows, they are then spelled so that both cmd and
 * PowerShell take them. */
#ifndef KF_DOCTOR_WINDOWS_COMMANDS_H
#define KF_DOCTOR_WINDOWS_COMMANDS_H

#include "doctor/diagnosis.h"

/* The two share no word that joins commands, so each gets a line. */
#define KF_WINDOWS_LINE_END "\r\n"

/* They set variables in different ways, so the command has cmd's way, and the fix PowerShell's. A command
 * with a character that one of them would expand is dropped. */
void kf_spell_for_windows(kf_pool *pool, kf_finding_list *findings);

#endif
