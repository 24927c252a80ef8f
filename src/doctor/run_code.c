/* Device code that a watched program could not load, waited for, or stopped in. */
#include "doctor/run_findings.h"

#include "doctor/code_findings.h"
#include "doctor/hooks.h"
#include "gate/package_rules.h"
#include "loader/gpu_libraries.h"
#include "scan/examine.h"
#include "support/demangle.h"

#include <stdlib.h>
#include <string.h>

enum { NOT_FOUND = 500, LONGEST_SHOWN_NAME = 120 };

/* The events about one file on one kind of GPU, and what the gate says of that file. */
typedef struct code_file {
    const char *path;
    size_t setup;
    kf_events events;
    kf_survey survey;
    const kf_file *file;     /* NULL when it has no device code, or no GPU is known */
    const kf_ruling *ruling; /* likewise */
} code_file;

typedef KF_ARRAY(code_file *) code_files;

static size_t setup_of(const kf_examination *exam, const kf_event *event) {
    const kf_setups *setups = &exam->request->setups;
    for (size_t i = 0; i < setups->count; i++)
        if (setups->items[i].gpu.target.arch == (int)event->facts.capability)
            return i;
    return 0;
}

static code_files by_file(const kf_examination *exam, const kf_events *events) {
    kf_pool *pool = exam->pool;
    code_files files = {0};
    kf_map known = {0};
    for (size_t i = 0; i < events->count; i++) {
        const kf_event *event = events->items[i];
        const size_t setup = setup_of(exam, event);
        void **slot = kf_map_at(pool, &known, kf_compose(pool, "%zu %s", setup, kf_file_behind(event)));
        if (!*slot) {
            *slot = kf_pool_allocate(pool, sizeof(code_file));
            *(code_file *)*slot = (code_file){kf_file_behind(event), .setup = setup};
            KF_APPEND(pool, files, *slot);
        }
        KF_APPEND(pool, ((code_file *)*slot)->events, event);
    }
    return files;
}

/* Release its survey afterwards. */
static void ask_gate(const kf_examination *exam, code_file *code) {
    const kf_setups *setups = &exam->request->setups;
    const kf_inputs inputs = {KF_WORDS(code->path), .system = exam->location->system};
    const kf_questions questions = {setups->items, setups->count, .check = exam->request->check,
                                    .loads = true, .images = true};
    kf_error error;
    if (!setups->count || kf_tree_stat(&kf_this_machine, code->path).kind != KF_NODE_FILE ||
        kf_survey_run(&inputs, &questions, &code->survey, &error) != KF_OK)
        return;
    kf_apply_package_rules(&code->survey, &inputs, false);
    if (code->survey.files.count == 1 && !code->survey.files.items->error) {
        code->file = code->survey.files.items;
        code->ruling = &code->file->rulings[code->setup];
    }
}

/* SIZE_MAX for code that the program made, unpacked or read while it ran. */
static size_t module_of(const code_file *code, const kf_event *event) {
    if (!code->file || !*event->file)
        return SIZE_MAX;
    const kf_contents *contents = &code->file->contents;
    for (size_t i = 0; i < contents->modules.count; i++)
        if (contents->modules.items[i].offset == event->facts.offset)
            return i;
    return event->facts.offset == KF_NO_OFFSET && contents->modules.count == 1 ? 0 : SIZE_MAX;
}

static const kf_load *load_of(const code_file *code, const kf_event *event) {
    return code->file ? kf_result_load(code->ruling->result, module_of(code, event)) : NULL;
}

static const char *readable(kf_pool *pool, const char *kernel) {
    char *demangled = kf_demangle(kernel);
    const char *name = kf_pool_string(pool, demangled ? demangled : kernel);
    free(demangled);
    return *name ? name : NULL;
}

/* A template's arguments can fill a page. */
static const char *shortened(kf_pool *pool, const char *name) {
    const size_t plain = strcspn(name, "<");
    if (strlen(name) <= LONGEST_SHOWN_NAME)
        return name;
    return plain < LONGEST_SHOWN_NAME ? kf_compose(pool, "%.*s<...>", (int)plain, name)
                                      : kf_compose(pool, "%.*s...", LONGEST_SHOWN_NAME, name);
}

/* The driver cannot tell a probe for another GPU's kernels from a need. It is a need if the gate does not set
 * the code aside, or if the program got no further. */
static bool is_fault(const kf_run_inquiry *in, const code_file *code, const kf_event *event) {
    const kf_load *load = load_of(code, event);
    const bool is_excused = code->ruling && code->ruling->expected_gap;
    const bool lacks_code = load ? load->outcome == KF_OUTCOME_MISSING
                                 : code->ruling && code->ruling->verdict == KF_VERDICT_FAILS;
    const bool is_vendors = kf_cuda_library_named(kf_file_name(code->path));
    if ((lacks_code && !is_excused) || event->facts.kind == KF_EVENT_NOT_STARTED)
        return true;
    if (event->facts.code == NOT_FOUND)
        return false;
    if (load && (load->outcome == KF_OUTCOME_NATIVE || load->outcome == KF_OUTCOME_JIT ||
                 load->outcome == KF_OUTCOME_UNKNOWN))
        return true;
    if (is_vendors && (load || event->launches_followed))
        return false;
    if (!event->launches_followed)
        return kf_has_failed(in->suspects->watched) || !event->tally.is_recovered;
    return !load && !event->tally.is_recovered;
}

static const char *targets_of_module(kf_pool *pool, const code_file *code, size_t index) {
    const kf_contents *contents = &code->file->contents;
    const kf_module *module = &contents->modules.items[index];
    kf_words names = {0};
    for (size_t i = 0; i < module->image_count; i++)
        kf_pool_add_once(pool, &names,
                         kf_target_name(contents->images.items[module->first_image + i].target,
                                        kf_pool_allocate(pool, KF_TARGET_NAME_SIZE)));
    return kf_pool_list(pool, &names, 12);
}

/* What the checks of files say of a file that does not run. */
static kf_finding as_doctor_finds(kf_run_inquiry *in, kf_examined *examined, const code_file *code) {
    kf_examination *rehearsal = kf_rehearsal_of(in->exam);
    kf_part part = {kf_file_name(code->path), kf_asset_at(&in->exam->inventory, code->path),
                    .file = code->file};
    for (size_t i = 0; i < examined->linkage.links.count; i++)
        if (examined->linkage.links.items[i].path &&
            strcmp(examined->linkage.links.items[i].path, code->path) == 0)
            part.link = &examined->linkage.links.items[i];
    kf_code_totals sum = {&part, .result = code->ruling->result};
    kf_repair_offer_add(in->exam->pool, &sum.repair, code->path, sum.result);
    kf_report_failing_code(rehearsal, examined, &sum, code->setup);
    return kf_rehearsed(rehearsal);
}

static kf_cure by_other_build(kf_run_inquiry *in, const kf_examined *examined) {
    const kf_cure cure = kf_cure_by_other_build(kf_rehearsal_of(in->exam), examined);
    return cure.fix || cure.steps ? cure : (kf_cure){.fix = "Use a build for this GPU."};
}

/* Where the files do not foretell the error. */
static kf_finding as_driver_says(kf_run_inquiry *in, const kf_examined *examined, const code_file *code,
                                 const kf_event *event) {
    const kf_error_code *error = kf_cuda_error_numbered(event->facts.code);
    const kf_load *load = load_of(code, event);
    const bool lacks_code = error->kind == KF_FINDING_NO_CODE;
    if (!*event->file)
        return (kf_finding){
            error->kind,
            .message = kf_compose(in->exam->pool,
                                  "The program had compiled, unpacked or read that code while it ran. %s",
                                  error->meaning),
            .cure.fix = lacks_code
                            ? "Have it compiled for this GPU, and empty any cache of kernels from another."
                            : error->fix};
    return (kf_finding){error->kind, .message = load && lacks_code ? "" : error->meaning,
                        .cure = lacks_code ? by_other_build(in, examined) : (kf_cure){.fix = error->fix}};
}

static void report_failed_load(kf_run_inquiry *in, const code_file *code, const kf_event *event,
                               size_t others) {
    kf_pool *pool = in->exam->pool;
    kf_examined *examined = kf_answering_for(in, code->path);
    kf_finding finding = {0};
    if (code->ruling && code->ruling->verdict >= KF_VERDICT_PARTIAL)
        finding = as_doctor_finds(in, examined, code);
    if (!finding.message)
        finding = as_driver_says(in, examined, code, event);
    const size_t module = module_of(code, event);
    const char *kernel = readable(pool, event->name);
    kf_text text = {0};
    kf_text_add(&text, "%s%s", kernel ? "The kernel " : "A module", kernel ? shortened(pool, kernel) : "");
    kf_text_add(&text, " %s %s did not load", *event->file ? "in" : "from", kf_file_in_words(in, code->path));
    if (others)
        kf_text_add(&text, ", nor did %zu more", others);
    kf_text_add(&text, ": %s.", kf_error_in_words(pool, event->facts.code));
    if (module != SIZE_MAX && code->ruling->verdict != KF_VERDICT_FAILS)
        kf_text_add(&text, " That part is built for %s.", targets_of_module(pool, code, module));
    kf_text_add(&text, "%s%s%s", *finding.message ? " " : "", finding.message,
                in->suspects->watched->exit_status ? "" : " The program went on without it.");
    finding.message = kf_pool_take(pool, &text);
    finding.is_error = true;
    finding.file = code->path;
    finding.kernel = kernel;
    finding.cuda_error = event->facts.code;
    kf_add_seen(in, examined, finding);
}

void kf_judge_failed_loads(kf_run_inquiry *in) {
    const code_files files = by_file(in->exam, &in->suspects->not_loaded);
    for (size_t f = 0; f < files.count; f++) {
        code_file *code = files.items[f];
        const kf_event *first = NULL;
        kf_map kernels = {0};
        ask_gate(in->exam, code);
        for (size_t i = 0; i < code->events.count; i++) {
            const kf_event *event = code->events.items[i];
            if (!is_fault(in, code, event))
                continue;
            first = first && *first->name ? first : event;
            if (*event->name)
                kf_map_add(in->exam->pool, &kernels, event->name);
        }
        if (first)
            report_failed_load(in, code, first, kernels.count ? kernels.count - 1 : 0);
        kf_survey_free(&code->survey);
    }
}

typedef struct sought_kernel {
    const char *name;
    kf_body body;
} sought_kernel;

static kf_status note_body(void *context, const kf_kernel *kernel, kf_error *error) {
    (void)error;
    sought_kernel *sought = context;
    if (strcmp(kernel->name, sought->name) == 0)
        sought->body = kernel->body;
    return KF_OK;
}

/* Whether the image that this GPU gets holds only a trap in the kernel's place. */
static bool is_stub(const code_file *code, const kf_event *event) {
    const kf_load *load = load_of(code, event);
    sought_kernel sought = {event->name, KF_BODY_WORKS};
    kf_binary *binary = NULL;
    if (load && load->image >= 0 && kf_binary_open(code->path, &binary, NULL) == KF_OK)
        kf_binary_kernels(binary,
                          code->file->contents.modules.items[module_of(code, event)].first_image +
                              (size_t)load->image,
                          note_body, &sought, NULL);
    kf_binary_close(binary);
    return sought.body == KF_BODY_TRAPS || sought.body == KF_BODY_NEEDS_EXACT_TARGET;
}

static const kf_event *stub_among(const kf_run_inquiry *in, const kf_events *events) {
    const code_files files = by_file(in->exam, events);
    const kf_event *stub = NULL;
    for (size_t f = 0; f < files.count && !stub; f++) {
        code_file *code = files.items[f];
        ask_gate(in->exam, code);
        for (size_t i = 0; i < code->events.count && !stub; i++)
            stub = is_stub(code, code->events.items[i]) ? code->events.items[i] : NULL;
        kf_survey_free(&code->survey);
    }
    return stub;
}

static const char *launch_in_words(const kf_run_inquiry *in, const kf_event *event) {
    kf_pool *pool = in->exam->pool;
    const char *kernel = readable(pool, event->name);
    if (event->facts.kind == KF_EVENT_GRAPH_FAULT)
        return "a CUDA graph";
    return kf_compose(pool, "%s%s %s %s", kernel ? "the kernel " : "a kernel",
                      kernel ? shortened(pool, kernel) : "", *event->file ? "in" : "from",
                      kf_file_in_words(in, kf_file_behind(event)));
}

/* The events have one error, and the latest launch comes first. */
static void report_fault(kf_run_inquiry *in, const kf_events *events) {
    kf_pool *pool = in->exam->pool;
    const kf_event *stub = stub_among(in, events);
    const kf_event *event = stub ? stub : events->items[0];
    const kf_error_code *error = kf_cuda_error_numbered(event->facts.code);
    const char *path = kf_file_behind(event);
    const kf_examined *examined = kf_answering_for(in, path);
    kf_words earlier = {0};
    for (size_t i = 1; i < events->count; i++)
        if (*events->items[i]->name && strcmp(events->items[i]->name, event->name) != 0)
            kf_pool_add_once(pool, &earlier, shortened(pool, readable(pool, events->items[i]->name)));
    const char *seen = kf_compose(pool, "The GPU stopped with %s after %s.",
                                  kf_error_in_words(pool, event->facts.code), launch_in_words(in, event));
    kf_finding finding = {KF_FINDING_PROGRAM, true, .file = *path ? path : NULL,
                          .kernel = readable(pool, event->name), .cuda_error = event->facts.code};
    if (stub) {
        finding.kind = KF_FINDING_NO_CODE;
        finding.message =
            kf_compose(pool, "%s In this build it is a stub, which does no work on this GPU.", seen);
        finding.cure = by_other_build(in, examined);
    } else if (earlier.count || !finding.kernel) {
        finding.message = earlier.count ? kf_compose(pool, "%s An earlier one may be the cause: %s.", seen,
                                                     kf_pool_list(pool, &earlier, 3))
                                        : seen;
        finding.cure.fix =
            "Run it again with CUDA_LAUNCH_BLOCKING=1, and without graphs, to single the kernel out.";
    } else {
        finding.message = kf_compose(pool, "%s %s", seen, error->meaning);
        finding.cure.fix = "Check what that kernel is given. compute-sanitizer shows the line.";
    }
    kf_add_seen(in, examined, finding);
}

void kf_judge_faults(kf_run_inquiry *in) {
    const kf_events *all = &in->suspects->faults;
    kf_map codes = {0};
    for (size_t i = 0; i < all->count; i++) {
        const int32_t code = all->items[i]->facts.code;
        kf_events alike = {0};
        if (!kf_map_add(in->exam->pool, &codes, kf_compose(in->exam->pool, "%d", code)))
            continue;
        for (size_t j = i; j < all->count; j++)
            if (all->items[j]->facts.code == code)
                KF_APPEND(in->exam->pool, alike, all->items[j]);
        report_fault(in, &alike);
    }
}

/* Loading also takes time for other reasons, so only that of modules which need the JIT counts. */
static double seconds_in_jit(const code_file *code, bool is_judged) {
    double seconds = 0;
    for (size_t i = 0; i < code->events.count; i++) {
        const kf_load *load = is_judged ? load_of(code, code->events.items[i]) : NULL;
        if (!is_judged || (load ? load->outcome == KF_OUTCOME_JIT
                                : code->ruling && code->ruling->verdict == KF_VERDICT_JIT))
            seconds += kf_seconds_of(code->events.items[i]);
    }
    return seconds;
}

static void report_slow_load(kf_run_inquiry *in, const code_file *code, double seconds) {
    kf_pool *pool = in->exam->pool;
    kf_repair_offer offer = {0};
    kf_repair_offer_add(pool, &offer, code->path, code->ruling->result);
    kf_cure cure =
        kf_cure_by_repair(pool, &kf_this_machine, &offer, &in->exam->request->setups.items[code->setup]);
    cure.fix = cure.steps ? "Compile it once, and keep the machine code in the file."
                          : "Later runs use the driver's cache, if it is kept and is large enough.";
    kf_add_seen(in, kf_answering_for(in, code->path),
                (kf_finding){KF_FINDING_SLOW_START, false,
                             kf_compose(pool, "The driver spent %.1f s compiling the PTX in %s.", seconds,
                                        kf_file_in_words(in, code->path)),
                             .cure = cure, .file = code->path});
}

void kf_judge_slow_loads(kf_run_inquiry *in) {
    const code_files files = by_file(in->exam, &in->suspects->slow);
    for (size_t f = 0; f < files.count; f++) {
        code_file *code = files.items[f];
        if (seconds_in_jit(code, false) < KF_FELT_SECONDS)
            continue;
        ask_gate(in->exam, code);
        if (seconds_in_jit(code, true) >= KF_FELT_SECONDS)
            report_slow_load(in, code, seconds_in_jit(code, true));
        kf_survey_free(&code->survey);
    }
}
