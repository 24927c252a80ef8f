/* Runs the program that it is linked into once for each of its allocations, and makes that one fail; with
 * STAY_SHORT set, all later ones too. Run N works in the new folder N, where "out" and "err" get its output.
 * In run 0 nothing fails. Prints a line for each run: its exit status or minus its signal, and the blocks it
 * leaked. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_long made, live;
static long failing;
static bool stay_short;

static bool fails(void) {
    const long number = atomic_fetch_add(&made, 1) + 1;
    if (!failing || number < failing || (number > failing && !stay_short))
        return false;
    errno = ENOMEM;
    return true;
}

static void *counted(void *block) {
    live += block != NULL;
    return block;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WRAP(type, name, parameters)                                                                         \
    type __real_##name parameters;                                                                           \
    type __wrap_##name parameters
/* NOLINTEND(bugprone-macro-parentheses) */

WRAP(void *, malloc, (size_t size)) {
    return fails() ? NULL : counted(__real_malloc(size));
}

WRAP(void *, calloc, (size_t count, size_t size)) {
    return fails() ? NULL : counted(__real_calloc(count, size));
}

WRAP(void *, realloc, (void *block, size_t size)) {
    void *moved = fails() ? NULL : __real_realloc(block, size);
    return block ? moved : counted(moved);
}

WRAP(void, free, (void *block)) {
    live -= block != NULL;
    __real_free(block);
}

WRAP(char *, strdup, (const char *text)) {
    return fails() ? NULL : counted(__real_strdup(text));
}

WRAP(char *, strndup, (const char *text, size_t size)) {
    return fails() ? NULL : counted(__real_strndup(text, size));
}

WRAP(char *, realpath, (const char *path, char *out)) {
    if (out)
        return __real_realpath(path, out);
    return fails() ? NULL : counted(__real_realpath(path, NULL));
}

WRAP(FILE *, fopen64, (const char *path, const char *mode)) {
    return fails() ? NULL : __real_fopen64(path, mode);
}

WRAP(DIR *, opendir, (const char *path)) {
    return fails() ? NULL : __real_opendir(path);
}

WRAP(locale_t, newlocale, (int mask, const char *name, locale_t base)) {
    return fails() ? NULL : __real_newlocale(mask, name, base);
}

typedef struct outcome {
    long made, leaked;
} outcome;

int __real_main(int count, char **arguments);

static _Noreturn void run(int count, char **arguments, outcome *result) {
    char folder[32];
    snprintf(folder, sizeof folder, "%ld", failing);
    if (mkdir(folder, 0777) != 0 || chdir(folder) != 0 || dup2(creat("out", 0666), STDOUT_FILENO) < 0 ||
        dup2(creat("err", 0666), STDERR_FILENO) < 0)
        abort();
    lseek(STDIN_FILENO, 0, SEEK_SET);
    const int status = __real_main(count, arguments);
    fflush(stdout);
    *result = (outcome){made, live};
    _exit(status);
}

int __wrap_main(int count, char **arguments) {
    /* The runtime of C++ keeps a block from before main. */
    made = live = 0;
    stay_short = getenv("STAY_SHORT");
    outcome *result = mmap(NULL, sizeof *result, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (long last = 0; failing <= last; failing++) {
        *result = (outcome){0};
        if (fork() == 0)
            run(count, arguments, result);
        int status;
        if (wait(&status) < 0)
            return EXIT_FAILURE;
        last = failing ? last : result->made;
        dprintf(STDOUT_FILENO, "%d %ld\n", WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
                result->leaked);
    }
    return EXIT_SUCCESS;
}
