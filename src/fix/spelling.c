#include "fix/spelling.h"

#include "advice/driver_fix.h"
#include "base/words.h"

#include <string.h>

static void add_all(kf_line *line, kf_words words) {
    for (size_t i = 0; i < words.count; i++)
        kf_line_add(line, words.items[i]);
}

/* This machine may have an environment at the same path as a root has, which the command must not change. */
static void start_tool(kf_line *line, const kf_installer *installer, const char *program) {
    if (!installer->root) {
        kf_line_run(line, program);
        return;
    }
    kf_line_run(line, "chroot");
    add_all(line, KF_WORDS(installer->root, program));
}

static void start_pip(kf_line *line, const kf_installer *installer, const char *verb) {
    if (installer->pip == KF_PIP_OF_UV) {
        start_tool(line, installer, "uv");
        add_all(line, KF_WORDS("pip", verb));
        kf_line_add_option(line, "--python", installer->python);
    } else if (installer->pip == KF_PIP && installer->python) {
        start_tool(line, installer, installer->python);
        add_all(line, KF_WORDS("-m", "pip", verb));
    } else {
        start_tool(line, installer, "pip");
        kf_line_add_option(line, "--python", installer->python);
        kf_line_add(line, verb);
    }
}

static void add_install(kf_line *line, const kf_step *step, const kf_installer *installer, kf_words options) {
    if (step->variable)
        kf_line_set_for_next(line, step->variable, step->value);
    start_pip(line, installer, "install");
    add_all(line, options);
    if (step->builds_in_place)
        kf_line_add(line, "--no-build-isolation");
    kf_line_add_option(line, "--no-binary", step->shunned_wheel);
    add_all(line, step->words);
    kf_line_add_option(line, "--index-url", step->index);
}

static void add_uninstall(kf_line *line, const kf_step *step, const kf_installer *installer) {
    start_pip(line, installer, "uninstall");
    if (installer->pip != KF_PIP_OF_UV)
        kf_line_add(line, "-y");
    add_all(line, step->words);
}

static void add_pixi(kf_pool *pool, kf_line *line, const kf_step *step, const kf_installer *installer) {
    const bool is_again = step->kind == KF_STEP_CONDA_REINSTALL;
    start_tool(line, installer, "pixi");
    kf_line_add(line, is_again ? "reinstall" : "add");
    kf_line_add_option(line, "--manifest-path", installer->conda_place);
    /* To reinstall, it takes names alone, and finds the versions in its lock file. */
    for (size_t i = 0; i < step->words.count; i++) {
        const char *each = step->words.items[i];
        kf_line_add(line, is_again ? kf_pool_copy(pool, each, strcspn(each, "=<>")) : each);
    }
}

static void add_conda(kf_line *line, const kf_step *step, const kf_installer *installer) {
    start_tool(line, installer,
               installer->conda == KF_MICROMAMBA ? "micromamba"
               : installer->conda == KF_MAMBA    ? "mamba"
                                                 : "conda");
    add_all(line, KF_WORDS("install", "-y"));
    kf_line_add_option(line, "-p", installer->conda_place);
    add_all(line, KF_WORDS("-c", "conda-forge"));
    add_all(line, step->words);
    if (step->kind == KF_STEP_CONDA_REINSTALL)
        kf_line_add(line, "--force-reinstall");
}

static void add_step(kf_pool *pool, kf_line *line, const kf_step *step, const kf_installer *installer) {
    switch (step->kind) {
    case KF_STEP_INSTALL: add_install(line, step, installer, (kf_words){0}); break;
    case KF_STEP_UPGRADE: add_install(line, step, installer, KF_WORDS("--upgrade")); break;
    case KF_STEP_REPLACE: add_install(line, step, installer, KF_WORDS("--force-reinstall")); break;
    case KF_STEP_REINSTALL:
        add_install(line, step, installer, KF_WORDS("--force-reinstall", "--no-deps"));
        break;
    case KF_STEP_REBUILD:
        add_install(line, step, installer, KF_WORDS("--force-reinstall", "--no-deps", "--no-cache-dir"));
        break;
    case KF_STEP_UNINSTALL: add_uninstall(line, step, installer); break;
    case KF_STEP_CONDA_INSTALL:
    case KF_STEP_CONDA_REINSTALL:
        if (installer->conda == KF_PIXI)
            add_pixi(pool, line, step, installer);
        else
            add_conda(line, step, installer);
        break;
    case KF_STEP_SET: kf_line_set(line, step->variable, step->value); break;
    case KF_STEP_UNSET: kf_line_unset(line, &step->words); break;
    case KF_STEP_PREPEND: kf_line_prepend(line, step->variable, &step->words); break;
    case KF_STEP_RUN:
        kf_line_run(line, step->words.items[0]);
        add_all(line, (kf_words){.items = step->words.items + 1, .count = step->words.count - 1});
        break;
    case KF_STEP_NEWER_DRIVER:
    case KF_STEP_OLDER_DRIVER: break;
    }
}

const char *kf_spell_steps(kf_pool *pool, const kf_step *steps, const kf_installer *installer,
                           kf_shell shell) {
    kf_line line = {.shell = shell};
    for (; steps; steps = steps->next)
        add_step(pool, &line, steps, installer);
    return kf_line_take(pool, &line);
}

const char *kf_with_capital(kf_pool *pool, const char *clause) {
    return *clause >= 'a' && *clause <= 'z' ? kf_compose(pool, "%c%s", *clause - 'a' + 'A', clause + 1)
                                            : clause;
}

static const char *without_capital(kf_pool *pool, const char *sentence) {
    return *sentence ? kf_compose(pool, "%c%s", kf_lower(*sentence), sentence + 1) : sentence;
}

static const char *driver_in_words(kf_pool *pool, const kf_step *step) {
    kf_text text = {0};
    if (step->kind == KF_STEP_NEWER_DRIVER)
        kf_text_add_newer_driver(&text, step->gpu, step->cuda);
    else
        kf_text_add_older_driver(&text, step->gpu);
    return kf_with_capital(pool, kf_pool_take(pool, &text));
}

static const char *cure_in_words(kf_pool *pool, const kf_cure *cure) {
    const char *words = cure->fix;
    for (const kf_step *step = cure->steps; step; step = step->next) {
        if (!kf_changes_driver(step) || step->is_said)
            continue;
        const char *change = driver_in_words(pool, step);
        words = !words ? change
                : step->is_enough
                    ? kf_compose(pool, "%s Or, with this driver: %s", change, without_capital(pool, words))
                    : kf_compose(pool, "%s %s", words, change);
    }
    return words;
}

static const char *plans_for(kf_pool *pool, const kf_plans *plans, kf_shell shell) {
    kf_line line = {.shell = shell};
    for (size_t i = 0; i < plans->count; i++)
        for (const kf_step *step = plans->items[i].steps; step; step = step->next)
            add_step(pool, &line, step, &plans->items[i].installer);
    return kf_line_take(pool, &line);
}

kf_spelled kf_spell_plans(kf_pool *pool, const kf_plans *plans) {
    const bool is_windows = plans->count && plans->items[0].installer.is_windows;
    const char *command = plans_for(pool, plans, is_windows ? KF_SHELL_CMD : KF_SHELL_POSIX);
    const char *other = is_windows && command ? plans_for(pool, plans, KF_SHELL_POWERSHELL) : NULL;
    return (kf_spelled){NULL, command, other && strcmp(other, command) != 0 ? other : NULL};
}

kf_spelled kf_spell_cure(kf_pool *pool, const kf_cure *cure, const kf_installer *installer) {
    kf_plan plan = {cure->steps, .installer = *installer};
    kf_spelled spelled = kf_spell_plans(pool, &(kf_plans){&plan, 1, 1});
    spelled.fix = cure_in_words(pool, cure);
    return spelled;
}

const char *kf_spell_in_one(kf_pool *pool, const kf_cure *cure, const kf_installer *installer) {
    const kf_spelled spelled = kf_spell_cure(pool, cure, installer);
    return spelled.command ? kf_compose(pool, "%s %s", spelled.fix, spelled.command) : NULL;
}
