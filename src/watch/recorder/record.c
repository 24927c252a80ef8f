#include "watch/recorder/record.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { TEXTS = 3, MOST_PROBES = 256 };

static kf_log_header *header;
static uint32_t lane;
static char program[KF_LOG_TEXT_SIZE];

/* After the run, another process may have kernfit's number, and its files must not be touched. */
static int open_log(void) {
    const char *name = getenv(KF_LOG_VARIABLE);
    const char *space = name ? strchr(name, ' ') : NULL;
    char target[128] = "";
    if (!space || readlink(space + 1, target, sizeof target - 1) < 0 ||
        !memmem(target, sizeof target, name, (size_t)(space - name)))
        return -1;
    return open(space + 1, O_RDWR | O_CLOEXEC);
}

/* The stand-in takes the lane that the auditor has in the same process. */
static uint32_t choose_lane(bool is_new_process) {
    const uint32_t taken = KF_LOAD(header->lanes_taken);
    for (uint32_t back = 1; !is_new_process && back <= KF_LANES; back++)
        if (KF_LOAD(header->lanes[(taken - back) % KF_LANES].process) == getpid())
            return (taken - back) % KF_LANES;
    const uint32_t fresh = KF_ADD(header->lanes_taken, 1) % KF_LANES;
    KF_STORE(header->lanes[fresh].process, getpid());
    return fresh;
}

kf_log_header *kf_record_open(bool is_new_process) {
    const int file = open_log();
    if (file < 0)
        return NULL;
    kf_log_header *mapped = mmap(NULL, KF_LOG_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (mapped == MAP_FAILED || mapped->magic != KF_LOG_MAGIC ||
        readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return NULL;
    header = mapped;
    lane = choose_lane(is_new_process);
    return header;
}

kf_lane *kf_record_lane(void) {
    return &header->lanes[lane];
}

const char *kf_absolute(const char *path, char buffer[KF_LOG_TEXT_SIZE]) {
    if (!*path)
        return program;
    if (*path == '/' || !getcwd(buffer, KF_LOG_TEXT_SIZE))
        return path;
    path += strncmp(path, "./", 2) == 0 ? 2 : 0;
    const size_t start = strlen(buffer);
    if (start + strlen(path) + 2 > KF_LOG_TEXT_SIZE)
        return path;
    buffer[start] = '/';
    memcpy(buffer + start + 1, path, strlen(path) + 1);
    return buffer;
}

typedef struct draft {
    kf_event_facts facts;
    const char *texts[TEXTS];
    size_t sizes[TEXTS];
    uint32_t text_size;
} draft;

static uint32_t mix(uint32_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 16777619U;
    return hash;
}

static kf_stored_event *event_at(size_t place) {
    return (kf_stored_event *)((char *)header + place);
}

static bool is_stored_at(const draft *event, uint32_t place) {
    if (place % 8 || place + sizeof(kf_stored_event) + event->text_size > KF_LOG_SIZE)
        return false;
    const kf_stored_event *stored = event_at(place);
    const char *text = (const char *)(stored + 1);
    for (size_t i = 0; i < TEXTS; text += event->sizes[i++] + 1)
        if (memcmp(text, event->texts[i], event->sizes[i]) != 0 || text[event->sizes[i]])
            return false;
    return memcmp(&stored->facts, &event->facts, sizeof event->facts) == 0;
}

/* The loader's events leave room for the driver's. Gives 0 when there is none. */
static uint32_t store(const draft *event) {
    const uint64_t room = event->facts.kind < KF_EVENT_DRIVER ? KF_LOG_SIZE / 2 : KF_LOG_SIZE;
    const uint64_t size = (sizeof(kf_stored_event) + event->text_size + 7) & ~(uint64_t)7;
    if (KF_LOAD(header->used) > room - size)
        return 0;
    const uint64_t place = KF_ADD(header->used, size);
    if (place > KF_LOG_SIZE - size)
        return 0;
    kf_stored_event *stored = event_at(place);
    *stored = (kf_stored_event){event->facts, {.text_size = event->text_size}};
    char *text = (char *)(stored + 1);
    for (size_t i = 0; i < TEXTS; text += event->sizes[i++] + 1)
        memcpy(text, event->texts[i], event->sizes[i]);
    return (uint32_t)place;
}

static kf_event_tally *find_or_add(const draft *event, uint32_t hash) {
    uint32_t own = 0;
    for (uint32_t probe = 0; probe < MOST_PROBES; probe++) {
        uint32_t *slot = &header->slots[(hash + probe) % KF_LOG_SLOTS];
        uint32_t place = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
        if (!place) {
            own = own ? own : store(event);
            if (!own)
                break;
            if (__atomic_compare_exchange_n(slot, &place, own, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
                place = own;
        }
        if (is_stored_at(event, place))
            return &event_at(place)->tally;
    }
    KF_STORE(header->is_full, 1);
    return NULL;
}

kf_event_tally *kf_record(kf_event_facts facts, const char *name, const char *file, const char *caller) {
    draft event = {facts, .texts = {name, file, caller}};
    uint32_t hash = mix(2166136261U, &facts, sizeof facts);
    for (size_t i = 0; i < TEXTS; i++) {
        event.sizes[i] = strnlen(event.texts[i], KF_LOG_TEXT_SIZE - 1);
        event.text_size += (uint32_t)event.sizes[i] + 1;
        hash = mix(hash, event.texts[i], event.sizes[i]);
    }
    kf_event_tally *tally = find_or_add(&event, hash);
    if (tally) {
        __atomic_fetch_or(&tally->lanes, UINT64_C(1) << lane, __ATOMIC_RELAXED);
        KF_STORE(tally->lane, lane);
        KF_STORE(tally->turn, KF_ADD(header->turns, 1));
        KF_STORE(tally->launches, KF_LOAD(header->lanes[lane].launches));
    }
    return tally;
}
