/* The application of an image, apart from its base. CUDA's libraries lie in many an image whose program never
 * loads them. */
#include "doctor/container.h"

#include <string.h>

/* These only start what their arguments name, or keep a container waiting. */
#define STARTERS                                                                                             \
    "sh bash dash ash zsh busybox env exec tini* dumb-init catatonit gosu su-exec su sudo setpriv runuser "  \
    "nice "                                                                                                  \
    "nohup timeout time stdbuf xvfb-run numactl taskset mpirun* mpiexec* orterun sleep tail cat true sshd "  \
    "init "                                                                                                  \
    "systemd s6-* supervisord uv pixi conda mamba micromamba make perl* node java ruby* R julia"

static const char *find_program(const kf_examination *exam, const kf_container *container, const char *word) {
    kf_pool *pool = exam->pool;
    const kf_words folders = strchr(word, '/') ? KF_WORDS(*word == '/' ? "" : container->working_folder)
                                               : kf_pool_split(pool, kf_setting(exam, "PATH"), ":");
    for (size_t i = 0; i < folders.count; i++) {
        const char *path = kf_pool_join(pool, folders.items[i], word);
        const kf_node node = kf_tree_stat(kf_tree_of(exam), path);
        if (node.kind == KF_NODE_FILE && node.is_executable)
            return kf_tidy_path((char *)path);
    }
    return NULL;
}

/* NULL when a script or a shell's list of commands leaves it open. NVIDIA's own script ends in its arguments.
 */
static const char *application_of(const kf_examination *exam, const kf_container *container) {
    for (size_t c = 0; c < container->command.count; c++) {
        if (strpbrk(container->command.items[c], ";&|\n$"))
            return NULL;
        const kf_words words = kf_pool_split(exam->pool, container->command.items[c], " \t");
        for (size_t i = 0; i < words.count; i++) {
            const char *name = kf_file_name(words.items[i]);
            if (*name == '-' || strchr(name, '=') ||
                kf_list_matches("sh bash env exec tini* dumb-init nvidia_entrypoint.sh", name))
                continue;
            const char *path =
                kf_list_matches(STARTERS, name) ? NULL : find_program(exam, container, words.items[i]);
            return path && kf_loader_read(exam->inventory.loader, path)->machine ? path : NULL;
        }
    }
    return NULL;
}

static bool uses_gpu(const kf_examination *exam) {
    for (size_t i = 0; i < exam->packages.count; i++)
        if (exam->packages.items[i].health != KF_HEALTH_CPU_ONLY)
            return true;
    return false;
}

/* A program may start a Python, and opens plug-ins that lie beside it, in its own prefix, or under its name.
 */
static bool may_serve(const kf_examination *exam, const char *program) {
    const char *loose = exam->location->loose;
    if (!loose)
        return true;
    const char *real = kf_real_path_in(exam, program);
    const char *folder = kf_pool_folder(exam->pool, real);
    const char *home = kf_list_matches("*/bin", folder) ? kf_pool_folder(exam->pool, folder) : folder;
    const bool is_shared = kf_list_matches("/ /usr /usr/local", home);
    return strcmp(loose, real) == 0 || strstr(loose, kf_file_name(real)) ||
           (is_shared
                ? kf_list_matches("/usr/local/lib /usr/local/lib64", loose) && strcmp(home, "/usr/local") == 0
                : strncmp(loose, home, strlen(home)) == 0);
}

static void report_cpu_only(kf_examination *exam, const char *program) {
    const char *name = kf_pool_string(exam->pool, kf_file_name(program));
    const char *environment = kf_pool_string(exam->pool, program);
    KF_APPEND(exam->pool, exam->diagnosis->packages,
              (kf_package_health){name, "", KF_HEALTH_CPU_ONLY, .environment = environment});
    KF_APPEND(
        exam->pool, exam->diagnosis->findings,
        (kf_finding){
            KF_FINDING_CPU_ONLY,
            true,
            "The image starts this program. It has no CUDA or HIP code, links with no GPU library, and "
            "has no plug-in that does.",
            {.fix = "Use an image that was built with GPU support. CUDA's libraries alone do not add it."},
            name,
            .installer = exam->installer,
            .environment = environment});
}

static void check_python(kf_examination *exams, size_t count, const char *program) {
    kf_examination *exam = &exams[count - 1];
    const char *prefix = kf_prefix_at(exam->pool, kf_tree_of(exam), program);
    const kf_location *other = NULL;
    for (size_t i = 0; prefix && i < count; i++) {
        const kf_location *location = exams[i].location;
        if (!exams[i].packages.count)
            continue;
        if (!location->prefix ||
            strcmp(kf_real_path_in(exam, location->prefix), kf_real_path_in(exam, prefix)) == 0)
            return;
        other = other || !location->python.program || !kf_is_isolated(kf_tree_of(exam), location->prefix)
                    ? other
                    : location;
    }
    if (!other)
        return;
    const kf_step first = {KF_STEP_PREPEND, KF_WORDS(kf_pool_folder(exam->pool, other->python.program)),
                           .variable = "PATH"};
    kf_add_finding(
        exam, NULL,
        (kf_finding){KF_FINDING_CONTAINER, false,
                     kf_compose(exam->pool, "The image starts %s, which does not see the packages in %s.",
                                program, other->prefix),
                     .cure = {"Start the Python that has them.", kf_step_new(exam->pool, first)}});
}

void kf_check_entry_point(kf_examination *exams, size_t count) {
    kf_examination *exam = &exams[count - 1];
    const char *program = application_of(exam, kf_tree_of(exam)->container);
    bool has_packages = false;
    bool is_served = false;
    for (size_t i = 0; i < count; i++) {
        has_packages |= exams[i].packages.count > 0;
        is_served |= program && uses_gpu(&exams[i]) && may_serve(&exams[i], program);
    }
    if (program && kf_is_named_as_python(program))
        check_python(exams, count, program);
    else if (program && !is_served)
        report_cpu_only(exam, program);
    if (has_packages || (program && !kf_is_named_as_python(program)))
        return;
    exam->diagnosis->is_incomplete = true;
    kf_add_note(
        exam,
        "No program or package in the image uses a GPU. kernfit check judges the libraries that it holds.");
}
