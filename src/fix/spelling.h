/* A cure as it is printed. Text, JSON and HTML all take it from here. */
#ifndef KF_FIX_SPELLING_H
#define KF_FIX_SPELLING_H

#include "fix/plan.h"
#include "fix/shell.h"

/* Each member may be NULL. */
typedef struct kf_spelled {
    const char *fix;
    const char *command;    /* for a POSIX shell, or on Windows for cmd */
    const char *powershell; /* where that needs another command than cmd */
    bool is_dockerfile;     /* so that the command may have several lines */
} kf_spelled;

kf_spelled kf_spell_cure(kf_pool *pool, const kf_cure *cure, const kf_installer *installer);

/* The commands of all plans, one after another. It has no words. */
kf_spelled kf_spell_plans(kf_pool *pool, const kf_plans *plans);

/* Adds the command as printable text, in which only a Dockerfile's lines keep their ends. */
void kf_text_add_command(kf_text *text, kf_spelled cure);

/* The words and then the command, on one line. NULL without a command. */
const char *kf_spell_in_one(kf_pool *pool, const kf_cure *cure, const kf_installer *installer);

/* NULL when there is nothing to type, or when the shell would expand a character in a word. */
const char *kf_spell_steps(kf_pool *pool, const kf_step *steps, const kf_installer *installer,
                           kf_shell shell);

/* What the steps install, as the lines of a pyproject.toml with uv's sources. */
const char *kf_spell_for_pyproject(kf_pool *pool, const kf_step *steps);

/* Makes a clause a sentence. */
const char *kf_with_capital(kf_pool *pool, const char *clause);

#endif
