#include "watch/watch.h"

#include "support/process.h"
#include "tree/roots.h"
#include "watch/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define AUDITOR "kernfit-auditor.so"
#define STAND_IN "kernfit-stand-in.so"

enum { KEPT_OUTPUT = 16 << 10 };

typedef struct preparation {
    const kf_watch_request *request;
    const char *auditors, *log_place;
    kf_log_header *header;
    int log, output;
} preparation;

/* The second place is that of a build that is not installed. */
static kf_status find_recorder(kf_pool *pool, const char **folder, kf_error *error) {
    static const char *const places[] = {"../libexec/kernfit", "recorder"};
    char own[PATH_MAX];
    for (size_t i = 0; i < KF_COUNT(places) && kf_own_program(own); i++) {
        *folder = kf_tree_real_path(pool, &kf_this_machine,
                                    kf_pool_join(pool, kf_pool_folder(pool, own), places[i]));
        if (!kf_tree_has(&kf_this_machine, kf_pool_join(pool, *folder, AUDITOR)))
            continue;
        return strpbrk(*folder, ":$")
                   ? KF_FAIL(error, KF_ERROR_UNSUPPORTED,
                             "the loader cannot take a path with : or $, as %s is", *folder)
                   : KF_OK;
    }
    return KF_FAIL(error, KF_ERROR_IO, "libexec/kernfit/" AUDITOR " is missing; install kernfit again");
}

/* Under another run of kernfit, this one takes over. */
static const char *with_other_auditors(kf_pool *pool, const char *auditor) {
    const kf_system own = kf_own_system();
    const kf_words others = kf_pool_split(pool, kf_variable(&own, "LD_AUDIT"), ":");
    const char *list = "";
    for (size_t i = 0; i < others.count; i++)
        if (strcmp(kf_file_name(others.items[i]), AUDITOR) != 0)
            list = kf_compose(pool, "%s%s:", list, others.items[i]);
    return kf_compose(pool, "%s%s", list, auditor);
}

/* The log is in no folder, so only its owner reaches it, it is gone however this process ends, and a full
 * disk cannot hurt the program. */
static kf_status make_log(kf_pool *pool, const char *folder, preparation *in, kf_error *error) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const char *name = kf_compose(pool, "kernfit-%lld.%09ld", (long long)now.tv_sec, now.tv_nsec);
    in->log = memfd_create(name, MFD_CLOEXEC);
    void *memory = in->log < 0 || ftruncate(in->log, KF_LOG_SIZE) != 0
                       ? MAP_FAILED
                       : mmap(NULL, KF_LOG_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, in->log, 0);
    if (memory == MAP_FAILED)
        return KF_FAIL(error, KF_ERROR_IO, "cannot make the log: %s", strerror(errno));
    in->header = memory;
    in->header->magic = KF_LOG_MAGIC;
    in->header->used = sizeof *in->header;
    snprintf(in->header->stand_in, sizeof in->header->stand_in, "%s/" STAND_IN, folder);
    in->log_place = kf_compose(pool, "%s %s/fd/%d", name,
                               kf_tree_real_path(pool, &kf_this_machine, "/proc/self"), in->log);
    return KF_OK;
}

static void prepare(const void *context, size_t index) {
    const preparation *in = (const preparation *)context + index;
    in->header->first_process = getpid();
    setenv("LD_AUDIT", in->auditors, 1);
    setenv(KF_LOG_VARIABLE, in->log_place, 1);
    if (in->request->seconds) {
        setsid();
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(in->output, STDOUT_FILENO);
        dup2(in->output, STDERR_FILENO);
    }
    if (in->request->before_start)
        in->request->before_start();
}

/* It is copied, since a child that outlives the program may still write. */
static kf_log read_log(kf_pool *pool, const preparation *in) {
    const size_t size = (size_t)KF_MIN(in->header->used, (uint64_t)KF_LOG_SIZE);
    return kf_log_read(pool, memcpy(kf_pool_allocate(pool, size + 1), in->header, size), size);
}

static const char *end_of_output(kf_pool *pool, int output) {
    char *text = kf_pool_allocate(pool, KEPT_OUTPUT + 1);
    const off_t size = lseek(output, 0, SEEK_END);
    const ssize_t got = pread(output, text, KEPT_OUTPUT, KF_MAX(size - KEPT_OUTPUT, 0));
    for (ssize_t i = 0; i < got; i++)
        if (!text[i])
            text[i] = ' ';
    return text;
}

static void release(const preparation *in) {
    if (in->header)
        munmap(in->header, KF_LOG_SIZE);
    if (in->log >= 0)
        close(in->log);
    if (in->output >= 0)
        close(in->output);
}

kf_status kf_watch(kf_pool *pool, const kf_watch_request *request, kf_watched *watched, kf_error *error) {
    const char *folder = NULL;
    KF_TRY(find_recorder(pool, &folder, error));
    preparation all[KF_MOST_AT_ONCE];
    kf_status status = KF_OK;
    size_t count = 0;
    for (; count < request->count && status == KF_OK; count++) {
        all[count] = (preparation){request, with_other_auditors(pool, kf_pool_join(pool, folder, AUDITOR)),
                                   .output = request->seconds ? memfd_create("output", MFD_CLOEXEC) : -1};
        status = make_log(pool, folder, &all[count], error);
    }
    if (status == KF_OK)
        kf_supervise(request, prepare, all, watched);
    for (size_t i = 0; i < count; i++) {
        if (status == KF_OK) {
            watched[i].log = read_log(pool, &all[i]);
            watched[i].output = request->seconds ? end_of_output(pool, all[i].output) : "";
        }
        release(&all[i]);
    }
    return status;
}
