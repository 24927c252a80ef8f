/* pip, uv's pip and the condas, which change an environment itself. */
#include "fix/tools.h"

#include "fix/plan.h"

#include <string.h>

/* This machine may have an environment at the same path as a root has, which the command must not change. */
void kf_start_tool(kf_line *line, const kf_installer *installer, const char *program) {
    if (!installer->root) {
        kf_line_run(line, program);
        return;
    }
    kf_line_run(line, "chroot");
    kf_line_add_all(line, KF_WORDS(installer->root, program));
}

static void start_pip(kf_line *line, const kf_installer *installer, const char *verb) {
    if (installer->pip == KF_PIP_OF_UV) {
        kf_start_tool(line, installer, "uv");
        kf_line_add_all(line, KF_WORDS("pip", verb));
        kf_line_add_option(line, "--python", installer->python);
    } else if (installer->pip == KF_PIP && installer->python) {
        kf_start_tool(line, installer, installer->python);
        kf_line_add_all(line, KF_WORDS("-m", "pip", verb));
    } else {
        kf_start_tool(line, installer, "pip");
        kf_line_add_option(line, "--python", installer->python);
        kf_line_add(line, verb);
    }
    if (installer->is_managed_by_system)
        kf_line_add(line, "--break-system-packages");
}

/* uv's --index-url ranks below the indexes of a project in the current folder. */
static void add_index(kf_line *line, const char *index, const kf_installer *installer) {
    kf_line_add_option(line, installer->pip == KF_PIP_OF_UV ? "--index" : "--index-url", index);
}

/* An installer that looks for a release which suits would otherwise build old ones from their source. */
static void add_neighbours(kf_pool *pool, kf_line *line, const kf_step *step) {
    kf_line_add_all(line, step->others);
    kf_line_add_all(line, step->bounds);
    for (size_t i = 0; i < step->others.count; i++)
        if (!strstr(step->others.items[i], "=="))
            kf_line_add_option(line, "--only-binary", kf_title_in(pool, step->others.items[i]));
}

static bool names_its_builds(const kf_step *step) {
    for (size_t i = 0; i < step->words.count; i++)
        if (!strchr(step->words.items[i], '+'))
            return false;
    return true;
}

static void add_alone(kf_line *line, const kf_step *step, const kf_installer *installer, kf_words words) {
    start_pip(line, installer, "install");
    kf_line_add_all(line, KF_WORDS("--force-reinstall", "--no-deps"));
    kf_line_add_all(line, words);
    add_index(line, step->index, installer);
}

/* One command fails as a whole, and then changes nothing. pip takes a package from whichever index has the
 * highest version, so it is given two only where each version says which build it is. */
static void add_install(kf_pool *pool, kf_line *line, const kf_step *step, const kf_installer *installer) {
    const bool is_uv = installer->pip == KF_PIP_OF_UV;
    const bool needs_both = !is_uv && step->index && (step->others.count || step->bounds.count);
    if (step->again.count && !is_uv)
        add_alone(line, step, installer, step->again);
    if (needs_both && !names_its_builds(step)) {
        start_pip(line, installer, "install");
        kf_line_add_all(line, step->words);
        add_index(line, step->index, installer);
    }
    start_pip(line, installer, "install");
    if (step->kind == KF_STEP_UPGRADE && !is_uv)
        kf_line_add(line, "--upgrade");
    /* uv's --upgrade takes the newest of all that they require, too. */
    for (size_t i = 0; step->kind == KF_STEP_UPGRADE && is_uv && i < step->words.count; i++)
        kf_line_add_option(line, "--upgrade-package", kf_title_in(pool, step->words.items[i]));
    for (size_t i = 0; is_uv && i < step->again.count; i++)
        kf_line_add_option(line, "--reinstall-package", kf_title_in(pool, step->again.items[i]));
    kf_line_add_all(line, step->words);
    add_neighbours(pool, line, step);
    if (!needs_both)
        add_index(line, step->index, installer);
    else if (names_its_builds(step))
        kf_line_add_option(line, "--extra-index-url", step->index);
}

static void add_rebuild(kf_line *line, const kf_step *step, const kf_installer *installer) {
    for (size_t i = 0; i + 1 < step->settings.count; i += 2)
        kf_line_set_for_next(line, step->settings.items[i], step->settings.items[i + 1]);
    start_pip(line, installer, "install");
    kf_line_add_all(line, KF_WORDS("--force-reinstall", "--no-deps", "--no-cache-dir"));
    if (step->builds_in_place)
        kf_line_add(line, "--no-build-isolation");
    kf_line_add_option(line, "--no-binary", step->shunned_wheel);
    if (step->is_editable)
        kf_line_add(line, "-e");
    kf_line_add_all(line, step->words);
}

void kf_add_pip_step(kf_pool *pool, kf_line *line, const kf_step *step, const kf_installer *installer) {
    if (step->kind == KF_STEP_REINSTALL) {
        add_alone(line, step, installer, step->words);
    } else if (step->kind == KF_STEP_REBUILD) {
        add_rebuild(line, step, installer);
    } else if (step->kind == KF_STEP_UNINSTALL) {
        start_pip(line, installer, "uninstall");
        if (installer->pip != KF_PIP_OF_UV)
            kf_line_add(line, "-y");
        kf_line_add_all(line, step->words);
    } else {
        add_install(pool, line, step, installer);
    }
}

static void start_conda(kf_line *line, const kf_installer *installer, const char *verb) {
    kf_start_tool(line, installer,
                  installer->conda == KF_MICROMAMBA ? "micromamba"
                  : installer->conda == KF_MAMBA    ? "mamba"
                                                    : "conda");
    kf_line_add_all(line, KF_WORDS(verb, "-y"));
    kf_line_add_option(line, "-p", installer->conda_place);
}

void kf_add_conda_step(kf_pool *pool, kf_line *line, const kf_step *step, const kf_installer *installer) {
    const kf_words usual = KF_WORDS("conda-forge");
    const kf_words channels = step->channels.count ? step->channels : usual;
    const bool is_again = step->kind == KF_STEP_CONDA_REINSTALL;
    /* mamba's --force-reinstall can fail to find a package of another channel. */
    const bool removes_first =
        is_again && installer->conda != KF_CONDA && strcmp(channels.items[0], "conda-forge") != 0;
    if (removes_first) {
        start_conda(line, installer, "remove");
        kf_line_add(line, "--force");
        for (size_t i = 0; i < step->words.count; i++)
            kf_line_add(line, kf_title_in(pool, step->words.items[i]));
    }
    start_conda(line, installer, "install");
    for (size_t i = 0; i < channels.count; i++)
        kf_line_add_option(line, "-c", channels.items[i]);
    kf_line_add_all(line, step->words);
    if (is_again && !removes_first)
        kf_line_add(line, "--force-reinstall");
}
