#include "command.h"

#include "system.h"
#include "tree/tree.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGE_REPORT = 256 * 1024 };

int complain(const char *format, ...) {
    kf_text message = {0};
    kf_text printable = {0};
    va_list arguments;
    va_start(arguments, format);
    kf_text_add_list(&message, format, arguments);
    va_end(arguments);
    kf_text_add_printable(&printable, kf_text_string(&message));
    fprintf(stderr, "kernfit: %s\n", kf_text_string(&printable));
    kf_text_free(&message);
    kf_text_free(&printable);
    return EXIT_TROUBLE;
}

void add_operand(kf_pool *pool, kf_words *paths, const char *operand) {
    const char *wildcard = KF_ON_WINDOWS ? strpbrk(operand, "*?") : NULL;
    const size_t before = paths->count;
    if (wildcard && !kf_tree_has(&kf_this_machine, operand)) {
        const char *start = kf_pool_copy(pool, operand, (size_t)(wildcard - operand));
        const size_t folder_size = (size_t)(kf_file_name(start) - start);
        const char *folder = folder_size ? kf_pool_copy(pool, operand, folder_size) : "./";
        const kf_words found = kf_tree_glob(pool, &kf_this_machine, folder, operand + folder_size);
        for (size_t i = 0; i < found.count; i++)
            KF_APPEND(pool, *paths, found.items[i] + (folder_size ? 0 : strlen(folder)));
    }
    if (paths->count == before)
        KF_APPEND(pool, *paths, operand);
}

static int write_error;

static void write_out(const kf_text *out) {
    if (!write_error &&
        (fwrite(kf_text_string(out), 1, out->size, stdout) != out->size || fflush(stdout) != 0))
        write_error = errno;
}

bool flush_when_large(kf_text *out) {
    if (out->size >= LARGE_REPORT) {
        write_out(out);
        out->size = 0;
    }
    return !write_error;
}

int finish(kf_text *out, int status) {
    write_out(out);
    if (write_error)
        status = write_error == EPIPE ? EXIT_TROUBLE
                                      : complain("cannot write the report: %s", strerror(write_error));
    kf_text_free(out);
    return status;
}

int print_help(const char *help) {
    kf_text out = {0};
    kf_text_add(&out, "%s", help);
    return finish(&out, EXIT_RUNS);
}

kf_style output_style(void) {
    unsigned short columns;
    if (!read_terminal_width(&columns))
        return (kf_style){0};
    const char *refused = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return (kf_style){!(refused && *refused) && !(terminal && strcmp(terminal, "dumb") == 0), columns};
}
