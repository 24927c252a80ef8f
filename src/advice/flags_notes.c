/* Which toolkits can build a list of targets, and what the drivers rule out. */
#include "advice/flags.h"
#include "advice/jetson.h"

#include "target/versions.h"

#include <stdlib.h>

int kf_newest_toolkit_for(const kf_driver *driver) {
    const kf_release *release = kf_newest_release();
    if (kf_driver_runs_toolkit(driver, release->cuda))
        return 0;
    while (release->cuda > driver->cuda && !kf_driver_runs_toolkit(driver, release->cuda) &&
           release != kf_release_of_cuda(0))
        release--;
    return release->cuda;
}

typedef struct writer {
    kf_flags *flags;
    const kf_driver *oldest_driver; /* NULL when none is given */
    int toolkit;
    kf_text text;
    bool failed;
} writer;

static void end_note(writer *notes) {
    char *note = kf_text_take(&notes->text);
    if (!note || !KF_PUSH(notes->flags->notes, note)) {
        free(note);
        notes->failed = true;
    }
}

static void add_oldest_driver(writer *notes) {
    const kf_driver *driver = notes->oldest_driver;
    kf_text_add(&notes->text, "oldest driver (");
    kf_text_add_printable(&notes->text, driver->version);
    kf_text_add(&notes->text, "%sCUDA " KF_CUDA_FORMAT ")", driver->version[0] ? ", " : "",
                KF_CUDA_PARTS(driver->cuda));
}

/* Lists the targets whose first toolkit is after `toolkit`, or whose last is before it. */
static size_t add_targets_beyond(writer *notes, const char *opening, int toolkit, bool too_new) {
    size_t found = 0;
    for (size_t i = 0; i < notes->flags->targets.count; i++) {
        const kf_target target = notes->flags->targets.items[i];
        const kf_span span = kf_toolkits_for_gpu(target.arch);
        char name[KF_TARGET_NAME_SIZE];
        if (too_new ? span.oldest > toolkit : span.newest && span.newest < toolkit)
            kf_text_add(&notes->text, "%s%s (%s CUDA " KF_CUDA_FORMAT ")", found++ ? ", " : opening,
                        kf_target_name(target, name), too_new ? "from" : "up to",
                        KF_CUDA_PARTS(too_new ? span.oldest : span.newest));
    }
    kf_text_add(&notes->text, "%s", found ? "." : "");
    return found;
}

/* Says what speaks against `toolkit`, if anything does. */
static void add_objections(writer *notes, int toolkit) {
    kf_text opening = {0};
    kf_text_add(&opening, " CUDA " KF_CUDA_FORMAT " cannot build ", KF_CUDA_PARTS(toolkit));
    add_targets_beyond(notes, kf_text_string(&opening), toolkit, true);
    add_targets_beyond(notes, kf_text_string(&opening), toolkit, false);
    notes->failed |= opening.failed;
    kf_text_free(&opening);
    if (notes->oldest_driver && !kf_driver_runs_toolkit(notes->oldest_driver, toolkit)) {
        kf_text_add(&notes->text, " The ");
        add_oldest_driver(notes);
        kf_text_add(&notes->text, " cannot run code from CUDA " KF_CUDA_FORMAT ".", KF_CUDA_PARTS(toolkit));
    }
}

static void note_toolkits(writer *notes) {
    const kf_span span = notes->flags->toolkits;
    kf_text *text = &notes->text;
    if (kf_span_is_empty(span)) {
        notes->flags->sufficient = false;
        kf_text_add(text, "No single toolkit will do.");
        add_objections(notes, span.newest);
        add_objections(notes, span.oldest);
        kf_text_add(text, " Make one build for the older machines and one for the newer.");
    } else if (!span.newest) {
        kf_text_add(text, "Build with CUDA " KF_CUDA_FORMAT " or newer.", KF_CUDA_PARTS(span.oldest));
    } else {
        kf_text_add(text, "Build with CUDA " KF_CUDA_FORMAT, KF_CUDA_PARTS(span.oldest));
        if (span.oldest < span.newest)
            kf_text_add(text, " to " KF_CUDA_FORMAT, KF_CUDA_PARTS(span.newest));
        kf_text_add(text, ".");
        if (span.newest < kf_newest_release()->cuda)
            add_objections(notes, kf_release_of_cuda(span.newest)[1].cuda);
    }
    end_note(notes);
    if (notes->toolkit && (notes->toolkit < span.oldest || (span.newest && notes->toolkit > span.newest))) {
        notes->flags->sufficient = false;
        kf_text_add(text, "The toolkit that was named will not do.");
        add_objections(notes, notes->toolkit);
        end_note(notes);
    }
}

/* False if the tables lack a target, so that nothing is known of its toolkits. */
static bool note_unknown_targets(writer *notes) {
    bool all_known = true;
    for (size_t i = 0; i < notes->flags->targets.count; i++) {
        const kf_target target = notes->flags->targets.items[i];
        char name[KF_TARGET_NAME_SIZE];
        if (kf_first_toolkit(target))
            continue;
        kf_text_add(&notes->text,
                    "kernfit's tables lack %s, so it cannot tell which toolkits build these flags.",
                    kf_target_name(target, name));
        end_note(notes);
        all_known = notes->flags->sufficient = false;
    }
    return all_known;
}

static void note_oldest_driver(writer *notes) {
    const kf_flags *flags = notes->flags;
    const kf_release *driver = kf_release_of_cuda(notes->oldest_driver->cuda);
    int newest = notes->toolkit ? notes->toolkit : flags->toolkits.newest;
    newest = newest ? newest : kf_newest_release()->cuda;
    if (flags->ptx && kf_release_of_cuda(newest)->ptx > driver->ptx) {
        kf_text_add(&notes->text, "The ");
        add_oldest_driver(notes);
        kf_text_add(&notes->text,
                    " cannot compile PTX from CUDA " KF_CUDA_FORMAT
                    " or newer. These GPUs load the machine code, so only other GPUs are affected.",
                    KF_CUDA_PARTS(kf_release_of_ptx(driver->ptx + 1)->cuda));
        end_note(notes);
    }
    if (driver->cuda < KF_CUDA_READS_ZSTD && newest >= KF_CUDA_WRITES_ZSTD) {
        kf_text_add(&notes->text, "The ");
        add_oldest_driver(notes);
        kf_text_add(&notes->text, " cannot read zstd compression. With CUDA 12.8 or newer, leave out "
                                  "--compress-mode, or set it to speed.");
        end_note(notes);
    }
}

static void note_unsupported_gpu(writer *notes, const kf_destination *destination) {
    const int gpu = destination->gpu.arch;
    const int cuda = destination->driver.cuda;
    const kf_span drivers = kf_drivers_for_gpu(gpu);
    const bool too_old = cuda < drivers.oldest;
    if (!cuda || !(too_old || (drivers.newest && cuda > drivers.newest)))
        return;
    notes->flags->sufficient = false;
    kf_text_add(&notes->text,
                "No flags help %d.%d under a driver for CUDA " KF_CUDA_FORMAT ": its %s driver is ", gpu / 10,
                gpu % 10, KF_CUDA_PARTS(cuda), too_old ? "first" : "last");
    kf_text_add_driver_for(&notes->text, destination->gpu, too_old ? drivers.oldest : drivers.newest);
    kf_text_add(&notes->text, ".");
    end_note(notes);
}

static bool is_older(const kf_driver *a, const kf_driver *b) {
    return a->cuda < b->cuda || (a->cuda == b->cuda && kf_newest_toolkit_for(a) < kf_newest_toolkit_for(b));
}

static bool repeats_an_earlier(const kf_destination *first, const kf_destination *destination) {
    for (; first < destination; first++)
        if (first->gpu.arch == destination->gpu.arch && first->driver.cuda == destination->driver.cuda)
            return true;
    return false;
}

kf_status kf_flags_explain(const kf_destination *destinations, size_t count, int toolkit, kf_flags *flags,
                           kf_error *error) {
    writer notes = {.flags = flags, .toolkit = toolkit};
    flags->sufficient = true;
    for (const kf_destination *next = destinations; next < destinations + count; next++) {
        if (next->driver.cuda && (!notes.oldest_driver || is_older(&next->driver, notes.oldest_driver)))
            notes.oldest_driver = &next->driver;
        if (!repeats_an_earlier(destinations, next))
            note_unsupported_gpu(&notes, next);
    }
    if (note_unknown_targets(&notes))
        note_toolkits(&notes);
    if (notes.oldest_driver)
        note_oldest_driver(&notes);
    return notes.failed ? KF_FAIL_MEMORY(error) : KF_OK;
}
