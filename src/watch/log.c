#include "watch/log.h"

#include <stdlib.h>
#include <string.h>

static int by_place(const void *left, const void *right) {
    const uint32_t a = *(const uint32_t *)left;
    const uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* Gives the place of its end, or 0 for one that is damaged. */
static size_t read_event(const uint8_t *bytes, size_t size, size_t place, kf_event *event) {
    kf_stored_event stored;
    if (place > size || size - place < sizeof stored)
        return 0;
    memcpy(&stored, bytes + place, sizeof stored);
    place += sizeof stored;
    if (stored.facts.kind >= KF_EVENT_KINDS || stored.tally.lane >= KF_LANES ||
        stored.tally.text_size > size - place)
        return 0;
    *event = (kf_event){stored.facts, .tally = stored.tally};
    const size_t end = place + stored.tally.text_size;
    const char **texts[] = {&event->name, &event->file, &event->caller};
    for (size_t i = 0; i < KF_COUNT(texts); i++) {
        const uint8_t *last = memchr(bytes + place, 0, KF_MIN(end - place, (size_t)KF_LOG_TEXT_SIZE));
        if (!last)
            return 0;
        *texts[i] = (const char *)bytes + place;
        place = (size_t)(last - bytes) + 1;
    }
    return end;
}

static void read_events(kf_pool *pool, const uint8_t *bytes, size_t size, kf_log_header *header,
                        kf_log *log) {
    size_t count = 0;
    for (size_t i = 0; i < KF_LOG_SLOTS; i++)
        if (header->slots[i])
            header->slots[count++] = header->slots[i];
    qsort(header->slots, count, sizeof *header->slots, by_place);
    size_t free_from = sizeof *header;
    for (size_t i = 0; i < count; i++) {
        kf_event event;
        const size_t end =
            header->slots[i] < free_from ? 0 : read_event(bytes, size, header->slots[i], &event);
        log->is_partial |= !end;
        if (!end)
            continue;
        event.launches_followed = header->lanes[event.tally.lane].launches > event.tally.launches;
        KF_APPEND(pool, log->events, event);
        free_from = end;
    }
}

kf_log kf_log_read(kf_pool *pool, const uint8_t *bytes, size_t size) {
    if (size < sizeof(kf_log_header))
        return (kf_log){.is_partial = true};
    kf_log_header *header = memcpy(kf_allocated(malloc(sizeof *header)), bytes, sizeof *header);
    kf_log log = {.saw_first_process = header->saw_first_process != 0,
                  .is_partial = header->is_full || header->magic != KF_LOG_MAGIC};
    for (size_t i = 0; i < KF_LANES; i++) {
        log.launches += header->lanes[i].launches;
        log.graphs += header->lanes[i].graphs;
        log.transfers += header->lanes[i].transfers;
    }
    read_events(pool, bytes, size, header, &log);
    free(header);
    return log;
}

const kf_event *kf_log_latest(const kf_log *log, kf_event_kind kind) {
    const kf_event *latest = NULL;
    KF_EACH_EVENT (event, log)
        if (event->facts.kind == kind && (!latest || event->tally.turn > latest->tally.turn))
            latest = event;
    return latest;
}
