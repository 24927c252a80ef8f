#include "child_requests.h"

#ifdef _WIN32

#include "base/windows.h"
#include "formats/binary.h"
#include "probe.h"
#include "support/memory.h"
#include "support/temporary_file.h"
#include "trial.h"

/* For a trial there follow the binary's modules, its images, a flag for each module, and its bytes. */
typedef struct request {
    bool is_trial;
    probe_request probe;
    int ordinal;
    kf_format format;
    size_t module_count, image_count;
} request;

static kf_status append(int descriptor, const void *bytes, size_t size, kf_error *error) {
    return kf_temporary_file_append(descriptor, bytes, size, error);
}

static kf_status write_trial(const trial_task *task, int descriptor, kf_error *error) {
    const kf_contents *contents = &task->binary->contents;
    const request head = {true, .ordinal = task->ordinal, contents->info.format, contents->modules.count,
                          contents->images.count};
    KF_TRY(append(descriptor, &head, sizeof head, error));
    KF_TRY(append(descriptor, contents->modules.items, head.module_count * sizeof(kf_module), error));
    KF_TRY(append(descriptor, contents->images.items, head.image_count * sizeof(kf_image), error));
    KF_TRY(append(descriptor, task->wanted, head.module_count * sizeof(bool), error));
    const kf_range file = kf_range_of(&task->binary->source);
    uint8_t block[KF_WINDOW_SIZE];
    for (uint64_t at = 0; at < file.size; at += sizeof block) {
        const size_t size = (size_t)KF_MIN(file.size - at, sizeof block);
        KF_TRY(kf_read(file, at, block, size, "it", error));
        KF_TRY(append(descriptor, block, size, error));
    }
    return KF_OK;
}

kf_status write_child_request(child_work *work, const void *context, int descriptor, kf_error *error) {
    if (work == try_and_send)
        return write_trial(context, descriptor, error);
    request head = {.probe = *(const probe_request *)context};
    head.probe.options.system_root = NULL;
    return append(descriptor, &head, sizeof head, error);
}

/* ExitProcess would run the driver's clean-up, which may hang. */
static _Noreturn void leave(bool succeeded) {
    TerminateProcess(GetCurrentProcess(), succeeded ? EXIT_SUCCESS : EXIT_FAILURE);
    abort();
}

/* Reads the start of `rest`, and leaves what follows it. */
static void *take(kf_source *rest, size_t size) {
    void *bytes = kf_allocated(malloc(size + 1));
    if (kf_read(kf_range_of(rest), 0, bytes, size, "the request", NULL) != KF_OK)
        leave(false);
    rest->start += size;
    rest->size -= size;
    return bytes;
}

static void serve_trial(const request *head, kf_source rest, FILE *out) {
    kf_binary *binary = kf_allocated(kf_binary_new(rest, head->format));
    binary->contents.modules.count = head->module_count;
    binary->contents.images.count = head->image_count;
    binary->contents.modules.items = take(&binary->source, head->module_count * sizeof(kf_module));
    binary->contents.images.items = take(&binary->source, head->image_count * sizeof(kf_image));
    const bool *wanted = take(&binary->source, head->module_count * sizeof(bool));
    try_and_send(
        &(trial_task){binary, head->ordinal, wanted, kf_allocated(kf_trial_new(head->module_count)), NULL},
        out);
}

void serve_child_request(void) {
    /* A crash must not open a dialogue, and what a driver prints must stay out of the answer. */
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    FILE *out = kf_allocated(fdopen(dup(STDOUT_FILENO), "wb"));
    dup2(open("NUL", O_WRONLY), STDOUT_FILENO);
    struct stat about;
    if (fstat(STDIN_FILENO, &about) != 0)
        leave(false);
    kf_source rest = {.descriptor = STDIN_FILENO, .size = (uint64_t)about.st_size};
    const request *head = take(&rest, sizeof *head);
    if (head->is_trial)
        serve_trial(head, rest, out);
    else
        probe_and_send(&head->probe, out);
    leave(fflush(out) == 0);
}

#endif
