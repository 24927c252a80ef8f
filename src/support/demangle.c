/* A mangled name can refer to its own parts, so 300 bytes can stand for terabytes, and __cxa_demangle would
 * spell them out. Its sibling with a callback keeps everything on the stack, so it can be left at any point.
 */
#include "support/demangle.h"

#include "base/error.h"
#include "base/limits.h"

#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* From libstdc++, which has no header for it. */
int __gcclibcxx_demangle_callback(const char *name, void (*take)(const char *, size_t, void *),
                                  void *context);

enum { TOO_LONG = 1, TOO_SLOW };

typedef struct spelling {
    size_t size;
    char text[KF_MAX_READABLE_NAME];
} spelling;

static _Thread_local sigjmp_buf *volatile way_out;
static _Thread_local kf_status failure;

static void take_piece(const char *piece, size_t size, void *context) {
    spelling *out = context;
    if (size > sizeof out->text - out->size)
        siglongjmp(*way_out, TOO_LONG);
    memcpy(out->text + out->size, piece, size);
    out->size += size;
}

static void run_out_of_time(int number) {
    (void)number;
    if (way_out)
        siglongjmp(*way_out, TOO_SLOW);
}

static bool spell(const char *name, spelling *out) {
    sigjmp_buf here;
    out->size = 0;
    switch (sigsetjmp(here, 0)) {
    case 0: break;
    case TOO_SLOW: failure = KF_ERROR_LIMIT; /* fall through */
    default: way_out = NULL; return false;
    }
    way_out = &here;
    const bool spelled = __gcclibcxx_demangle_callback(name, take_piece, out) == 0;
    way_out = NULL;
    return spelled;
}

/* The search for a parameter pack can take as long, and gives no piece meanwhile. */
static bool spell_against_the_clock(const char *name, spelling *out) {
    const struct sigaction action = {.sa_handler = run_out_of_time, .sa_flags = SA_NODEFER | SA_RESTART};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    timer_t timer;
    if (sigaction(SIGVTALRM, &action, NULL) != 0 ||
        timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0) {
        failure = KF_ERROR_MEMORY;
        return false;
    }
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = KF_MAX_DEMANGLE_MILLISECONDS * 1000000L},
                  NULL);
    const bool spelled = spell(name, out);
    timer_delete(timer);
    return spelled;
}

char *kf_demangle(const char *name) {
    if (failure || strncmp(name, "_Z", 2) != 0 ||
        strnlen(name, KF_MAX_MANGLED_NAME + 1) > KF_MAX_MANGLED_NAME)
        return NULL;
    const bool may_have_pack = strstr(name, "Dp") || strstr(name, "sp") || strstr(name, "sZ");
    spelling out;
    if (!(may_have_pack ? spell_against_the_clock : spell)(name, &out))
        return NULL;
    char *readable = strndup(out.text, out.size);
    failure = readable ? KF_OK : KF_ERROR_MEMORY;
    return readable;
}

kf_status kf_demangle_status(kf_error *error) {
    const kf_status status = failure;
    failure = KF_OK;
    if (status == KF_ERROR_LIMIT)
        return KF_FAIL(error, status, "a kernel's name is past the limit on the time to demangle it");
    return status == KF_OK ? KF_OK : KF_FAIL_MEMORY(error);
}
