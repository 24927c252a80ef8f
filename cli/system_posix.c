#include "system.h"

#include <malloc.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

static struct {
    struct rlimit files;
    sighandler_t on_pipe, on_large_file;
} before;

/* Images of many MiB come and go. Their memory should serve the next one, on any thread: an arena for each
 * doubles it on many cores, and handing it back to the system costs a page fault for every 4 KiB. */
static void tune_allocator(void) {
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

/* The objects of a thin static library are all open while it is judged. */
static void allow_many_open_files(void) {
    if (getrlimit(RLIMIT_NOFILE, &before.files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){before.files.rlim_max, before.files.rlim_max});
}

void prepare_process(int argc, char **argv) {
    (void)argc;
    (void)argv;
    before.on_pipe = signal(SIGPIPE, SIG_IGN);
    before.on_large_file = signal(SIGXFSZ, SIG_IGN);
    tune_allocator();
    allow_many_open_files();
}

void restore_process(void) {
    signal(SIGPIPE, before.on_pipe);
    signal(SIGXFSZ, before.on_large_file);
    if (before.files.rlim_max)
        setrlimit(RLIMIT_NOFILE, &before.files);
}

bool read_terminal_width(unsigned short *columns) {
    struct winsize window = {0};
    const bool is_terminal = ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0;
    *columns = window.ws_col;
    return is_terminal;
}

const char *read_host_name(char name[HOST_NAME_SIZE]) {
    if (gethostname(name, HOST_NAME_SIZE) != 0)
        *name = '\0';
    return name;
}
