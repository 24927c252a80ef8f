/* Takes one binary through planning, writing and reading back. */
#include "rewrite/rewriter.h"

#include "base/pattern.h"
#include "formats/identify.h"
#include "gate/package_rules.h"
#include "rewrite/elf/host_writer.h"
#include "support/demangle.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct opened {
    kf_plan plan;
    kf_host_writer writer;
} opened;

static kf_status judge(const kf_setups *setups, kf_plan *plan, kf_error *error) {
    plan->results = kf_allocated(calloc(setups->count + 1, sizeof(kf_result *)));
    const kf_check_options options = {.struct_size = sizeof options, .demangle = kf_demangle};
    for (size_t i = 0; i < setups->count; i++) {
        const kf_status status = kf_check(plan->binary, &setups->items[i].gpu, &setups->items[i].driver,
                                          &options, &plan->results[i], error);
        KF_TRY(kf_demangle_status(error));
        KF_TRY(status);
    }
    return KF_OK;
}

/* Under `--gpu all`, nobody has asked that a file run on each. */
static void note_verdicts(const kf_rewriting *file, const kf_plan *plan) {
    kf_change *change = file->change;
    const bool is_asked = !file->rewriter->options->keeps_all;
    change->nothing_loads = change->is_for_other_gpus = is_asked;
    change->may_not_run = false;
    for (kf_result *const *result = plan->results; is_asked && *result; result++) {
        change->nothing_loads &= (*result)->verdict == KF_VERDICT_FAILS;
        change->is_for_other_gpus &= kf_is_for_other_gpus(*result);
        change->may_not_run |= (*result)->verdict >= KF_VERDICT_PARTIAL && !(*result)->expected_gap;
    }
}

static uint64_t code_bytes_of(const kf_plan *plan) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < plan->binary->contents.images.count; i++) {
        const kf_image_plan *change = &plan->images[i];
        if (!change->dropped)
            bytes += change->recoded.stored.source ? change->recoded.stored.size
                                                   : kf_binary_image(plan->binary, i)->stored_size;
    }
    return bytes;
}

static void close_opened(opened *binary) {
    kf_host_writer_close(&binary->writer);
    kf_plan_free(&binary->plan);
}

static kf_status read_back(kf_rewriting *file, const opened *old, opened *written, kf_error *error) {
    const kf_rewriter *rewriter = file->rewriter;
    KF_TRY(kf_plan_open(file->stored, file->path, rewriter->options->deep, &written->plan, error));
    KF_TRY(kf_host_writer_open(&written->plan, &written->writer, error));
    KF_TRY(kf_confirm_images(&old->plan, &written->plan, error));
    KF_TRY(kf_confirm_wrappers(&old->writer.elf, &written->writer.elf, error));
    KF_TRY(judge(&rewriter->options->setups, &written->plan, error));
    KF_TRY(rewriter->confirm(file, &old->plan, &written->plan, error));
    note_verdicts(file, &written->plan);
    return KF_OK;
}

static kf_status rewrite(kf_rewriting *file, opened *binary, kf_scratch *scratch, kf_pieces *output,
                         kf_error *error) {
    kf_rewriter *rewriter = file->rewriter;
    kf_plan *plan = &binary->plan;
    KF_TRY(kf_plan_open(file->input, file->path, rewriter->options->deep, plan, error));
    if (!kf_plan_module_count(plan))
        return KF_OK;
    plan->scratch = scratch;
    KF_TRY(judge(&rewriter->options->setups, plan, error));
    const kf_format format = plan->binary->contents.info.format;
    file->change->fate = KF_FATE_UNCHANGED;
    file->change->code_bytes = code_bytes_of(plan);
    file->change->is_loose_code = !kf_is_host_format(format) && format != KF_FORMAT_PTX;
    if (plan->binary->contents.images.count)
        file->change->target = kf_binary_image(plan->binary, 0)->target;
    note_verdicts(file, plan);
    KF_TRY(kf_host_writer_open(plan, &binary->writer, error));
    KF_TRY(rewriter->fill_plan(file, plan, error));
    if (!kf_plan_changes_anything(plan))
        return KF_OK;
    KF_TRY(kf_plan_build_modules(plan, error));
    KF_TRY(kf_host_writer_lay_out(&binary->writer, output, error));
    if (plan->must_not_grow && output->size > plan->file.size)
        return KF_REFUSE(error, "there is too little to gain");
    KF_TRY(kf_rewriting_finish(file, output, error));
    file->change->code_bytes = code_bytes_of(plan);
    if (!rewriter->writes)
        return KF_OK;
    opened written = {0};
    const kf_status status = read_back(file, binary, &written, error);
    close_opened(&written);
    if (status != KF_OK)
        kf_error_prefix(error, "the result did not pass its check");
    return status;
}

kf_status kf_rewrite_binary(kf_rewriting *file, kf_error *error) {
    opened binary = {0};
    kf_scratch scratch = KF_EMPTY_SCRATCH;
    kf_pieces output = {0};
    const kf_status status = rewrite(file, &binary, &scratch, &output, error);
    kf_pieces_free(&output);
    close_opened(&binary);
    kf_scratch_close(&scratch);
    return status;
}

kf_file_rewriter *kf_package_rewriter_of(const char *path, const uint8_t *start, size_t size) {
    if (size < 4 || memcmp(start, "PK\3\4", 4) != 0)
        return NULL;
    return kf_pattern_matches("*.conda", path) ? kf_rewrite_conda : kf_rewrite_wheel;
}

kf_file_rewriter *kf_rewriter_of(const uint8_t *start, size_t size) {
    if (size >= 8 && (memcmp(start, "!<arch>\n", 8) == 0 || memcmp(start, "!<thin>\n", 8) == 0))
        return kf_rewrite_static_library;
    return kf_identify(start, size) == KF_FORMAT_UNKNOWN ? NULL : kf_rewrite_binary;
}
