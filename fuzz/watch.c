/* The log of a watched program, which that program could have written over. */
#include "fuzz.h"

#include "report/json.h"
#include "report/run.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_EVENTS = 16 };

/* A whole header is too large for an input. So the input has the exit status, the header's start, the first
 * lane, and the events' places from its own end; the events follow. */
typedef struct input_start {
    uint64_t exit_status;
    uint8_t header[offsetof(kf_log_header, lanes) + sizeof(kf_lane)];
    uint32_t places[MOST_EVENTS];
} input_start;

static uint8_t *log_of(const input_start *start, const uint8_t *events, size_t size) {
    kf_log_header *header = calloc(1, sizeof *header + size);
    EXPECT(header);
    memcpy(header, start->header, sizeof start->header);
    for (size_t i = 0; i < MOST_EVENTS; i++)
        header->slots[i] = start->places[i] == UINT32_MAX ? 0 : start->places[i] + (uint32_t)sizeof *header;
    memcpy(header + 1, events, size);
    return (uint8_t *)header;
}

static kf_run_report judge(kf_pool *pool, const kf_suspects *suspects) {
    kf_doctor_request request = {.subject = "the program"};
    KF_APPEND(pool, request.locations, (kf_location){.system.tree = &kf_this_machine});
    KF_APPEND(pool, request.setups, (kf_setup){fuzz_setups[0].gpu, .driver = fuzz_setups[0].driver});
    return kf_report_on_run(pool, suspects, kf_needs_examination(suspects) ? &request : NULL);
}

/* So that no path of the input leads to a file. */
static void keep_in_folder(kf_pool *pool, const char **path) {
    *path = **path ? kf_compose(pool, "absent/%s", *path) : "";
}

void fuzz_watch(const uint8_t *bytes, size_t size) {
    input_start start;
    kf_pool pool = {0};
    if (size < sizeof start) {
        EXPECT(kf_log_read(&pool, bytes, size).is_partial);
        return;
    }
    memcpy(&start, bytes, sizeof start);
    size -= sizeof start;
    uint8_t *log = log_of(&start, bytes + sizeof start, size);
    kf_watched watched = {kf_log_read(&pool, log, sizeof(kf_log_header) + size),
                          .exit_status = (uint8_t)start.exit_status};
    for (size_t i = 0; i < watched.log.events.count; i++) {
        keep_in_folder(&pool, &watched.log.events.items[i].file);
        keep_in_folder(&pool, &watched.log.events.items[i].caller);
    }
    const kf_suspects suspects = kf_suspects_in(&pool, &watched);
    const kf_run_report report = judge(&pool, &suspects);
    kf_text out = {0};
    kf_run_write_text(&out, (kf_style){0}, &report, true);
    kf_json_write(&out, kf_run_json(&report, true), false);
    expect_harmless(kf_text_string(&out), out.size);
    kf_text_free(&out);
    kf_pool_free(&pool);
    free(log);
}
