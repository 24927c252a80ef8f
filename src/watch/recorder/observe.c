#include "watch/recorder/observe.h"

#include "watch/recorder/handles.h"
#include "watch/recorder/record.h"

#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    FATBIN_WRAPPER = 0x466243b1,
    CAPABILITY_MAJOR = 75,
    CAPABILITY_MINOR = 76,
    RECENT = 64,
    MOST_SUSPECTS = 8,
    SEEN = 1 << 12,
    SLOW_NANOSECONDS = 5000000,
};

static struct {
    int (*current_device)(int *device);
    int (*attribute)(int *value, int attribute, int device);
} driver;

static kf_lane *lane;
static bool launches_block, has_faulted;
static const void *seen[SEEN];     /* kernels that have been launched */
static const void *recent[RECENT]; /* the latest launches; NULL stands for a graph */
static uint64_t launched, awaited;
static kf_event_tally *latest_failure;
static const void *failed_caller;

bool kf_start_observing(void *(*find)(const char *name)) {
    if (!kf_record_open(false))
        return false;
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    launches_block = blocking && *blocking == '1';
    lane = kf_record_lane();
    *(void **)&driver.current_device = find("cuCtxGetDevice");
    *(void **)&driver.attribute = find("cuDeviceGetAttribute");
    pthread_atfork(NULL, NULL, kf_unlock_handles);
    kf_record((kf_event_facts){.kind = KF_EVENT_DRIVER}, "", "", "");
    return true;
}

bool kf_may_load(kf_role role, const void *subject) {
    return role == KF_LAUNCHES ? KF_LOAD(seen[kf_hash_of(subject) % SEEN]) != subject
                               : role >= KF_LOADS_IMAGE && role <= KF_USES;
}

static uint32_t current_capability(void) {
    int device = 0;
    int major = 0;
    int minor = 0;
    if (!driver.current_device || !driver.attribute || driver.current_device(&device) ||
        driver.attribute(&major, CAPABILITY_MAJOR, device) ||
        driver.attribute(&minor, CAPABILITY_MINOR, device))
        return 0;
    return (uint32_t)(major * 10 + minor);
}

typedef struct place {
    uintptr_t address;
    const char *file; /* NULL for memory that no library holds */
    uint64_t offset;
} place;

static int find_segment(struct dl_phdr_info *library, size_t size, void *context) {
    (void)size;
    place *sought = context;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        const uintptr_t into = sought->address - library->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && into < segment->p_filesz) {
            sought->file = library->dlpi_name;
            sought->offset = segment->p_offset + into;
            return 1;
        }
    }
    return 0;
}

static place place_of(const void *address) {
    place found = {(uintptr_t)address, NULL, KF_NO_OFFSET};
    if (address)
        dl_iterate_phdr(find_segment, &found);
    return found;
}

/* The texts are not on the stack, which may be small. */
static kf_event_tally *record_code(kf_event_facts facts, kf_origin origin) {
    char(*texts)[KF_LOG_TEXT_SIZE] = malloc((size_t)3 * KF_LOG_TEXT_SIZE);
    if (!texts)
        return NULL;
    const place image = place_of(origin.image);
    const place caller = place_of(origin.caller);
    facts.offset = image.offset;
    kf_event_tally *tally =
        kf_record(facts, kf_kept_text(origin.name, texts[0]),
                  image.file ? kf_absolute(image.file, texts[1]) : kf_kept_text(origin.path, texts[1]),
                  caller.file ? kf_absolute(caller.file, texts[2]) : "");
    free(texts);
    return tally;
}

/* The runtime hands over a wrapper, whose second word points to the container. */
static const void *container_of(const void *image) {
    uint32_t magic = 0;
    if (image && *(const uint8_t *)image == (uint8_t)FATBIN_WRAPPER)
        memcpy(&magic, image, sizeof magic);
    if (magic == FATBIN_WRAPPER)
        memcpy((void *)&image, (const char *)image + 8, sizeof image);
    return image;
}

static uint64_t keep_path(const char *path) {
    char *real = path ? realpath(path, NULL) : NULL;
    const uint64_t kept = real ? kf_keep_text(real) : 0;
    free(real);
    return kept;
}

static kf_origin origin_of(const kf_call *call) {
    if (call->role == KF_LOADS_IMAGE || call->role == KF_LINKS_IMAGE)
        return (kf_origin){container_of(call->subject), .caller = call->caller};
    if (call->role == KF_LOADS_FILE)
        return (kf_origin){.caller = call->caller, .path = keep_path(call->subject)};
    kf_origin origin = kf_recall(call->subject);
    origin.caller = origin.caller ? origin.caller : call->caller;
    if (call->role == KF_NAMES_KERNEL && call->arguments[2])
        origin.name = kf_keep_text(call->arguments[2]);
    return origin;
}

/* These end the context, so every later call gives them again. */
static bool is_fault(int error) {
    return error == 700 || error == 702 || error == 710 || (error >= 714 && error <= 719);
}

static bool is_about_code(int error) {
    return error == 200 || error == 209 || error == 218 || (error >= 221 && error <= 223) || error == 225 ||
           error == 300 || error == 500;
}

static void add_launch(const void *kernel) {
    KF_STORE(recent[KF_ADD(launched, 1) % RECENT], kernel);
}

/* Any kernel since the last wait may be the one. With none, the wait was for another stream. */
static void record_fault(int error) {
    const uint64_t end = KF_LOAD(launched);
    const uint64_t pending = end > KF_LOAD(awaited) ? end - KF_LOAD(awaited) : end;
    const void *suspects[MOST_SUSPECTS];
    uint32_t count = 0;
    for (uint64_t back = 1; back <= pending && back <= RECENT && count < MOST_SUSPECTS; back++) {
        const void *kernel = KF_LOAD(recent[(end - back) % RECENT]);
        bool is_new = true;
        for (uint32_t i = 0; i < count; i++)
            is_new &= suspects[i] != kernel;
        if (!is_new)
            continue;
        record_code((kf_event_facts){kernel ? KF_EVENT_FAULT : KF_EVENT_GRAPH_FAULT, error, .detail = count},
                    kernel ? kf_recall(kernel) : (kf_origin){0});
        suspects[count++] = kernel;
    }
    if (!count)
        record_code((kf_event_facts){KF_EVENT_FAULT, .code = error}, (kf_origin){0});
}

static void observe_failure(const kf_call *call) {
    if (is_fault(call->result)) {
        if (call->role == KF_LAUNCHES && launches_block)
            add_launch(call->subject);
        if (!__atomic_exchange_n(&has_faulted, true, __ATOMIC_RELAXED))
            record_fault(call->result);
    } else if (is_about_code(call->result) && call->role >= KF_LOADS_IMAGE && call->role <= KF_LAUNCHES) {
        const kf_origin origin = origin_of(call);
        const kf_event_facts facts = {call->role == KF_LAUNCHES ? KF_EVENT_NOT_STARTED : KF_EVENT_NOT_LOADED,
                                      call->result, .capability = current_capability()};
        KF_STORE(failed_caller, origin.caller);
        KF_STORE(latest_failure, record_code(facts, origin));
    }
}

static void observe_handle(const kf_call *call) {
    const kf_origin origin = origin_of(call);
    if (call->arguments[0])
        kf_remember(*(void **)call->arguments[0], origin);
    kf_event_tally *failure = KF_LOAD(latest_failure);
    if (failure && call->role == KF_NAMES_KERNEL && origin.caller == KF_LOAD(failed_caller))
        KF_STORE(failure->is_recovered, 1);
}

static void observe_time(const kf_call *call) {
    kf_origin origin = origin_of(call);
    origin.name = 0;
    kf_event_tally *tally =
        record_code((kf_event_facts){KF_EVENT_SLOW, .capability = current_capability()}, origin);
    if (tally)
        KF_ADD(tally->nanoseconds, call->nanoseconds);
}

static void observe_launch(const kf_call *call) {
    const void *kernel = call->subject;
    if (kf_may_load(KF_LAUNCHES, kernel)) {
        KF_STORE(seen[kf_hash_of(kernel) % SEEN], kernel);
        if (!kf_recall(kernel).caller)
            kf_remember(kernel, (kf_origin){.caller = call->caller});
    }
    if (launches_block)
        KF_STORE(awaited, KF_LOAD(launched) + 1);
    add_launch(kernel);
    KF_ADD(lane->launches, 1);
}

void kf_observe(const kf_call *call) {
    const kf_role role = call->role;
    if (role == KF_STARTS || role == KF_MAKES_CONTEXT) {
        kf_record(
            (kf_event_facts){role == KF_STARTS ? KF_EVENT_START : KF_EVENT_CONTEXT, .code = call->result}, "",
            "", "");
        if (!call->result)
            KF_STORE(has_faulted, false);
    } else if (role == KF_TELLS_VERSION) {
        kf_record((kf_event_facts){.kind = KF_EVENT_VERSION}, "", "", "");
    } else if (call->result) {
        observe_failure(call);
    } else if (role == KF_LAUNCHES) {
        observe_launch(call);
    } else if (role == KF_LAUNCHES_GRAPH) {
        add_launch(NULL);
        KF_ADD(lane->graphs, 1);
    } else if (role == KF_WAITS) {
        KF_STORE(awaited, KF_LOAD(launched));
    } else if (role == KF_TRANSFERS) {
        KF_ADD(lane->transfers, 1);
    } else if (role >= KF_LOADS_IMAGE && role <= KF_DERIVES) {
        observe_handle(call);
    }
    if (!call->result && call->nanoseconds >= SLOW_NANOSECONDS)
        observe_time(call);
}
