#include "scan/examine.h"

#include "formats/binary.h"
#include "scan/downloads.h"
#include "scan/judging.h"
#include "support/demangle.h"
#include "target/target.h"
#include "target/target_list.h"
#include "target/versions.h"

#include <stdlib.h>
#include <string.h>

static kf_status answer(const kf_questions *questions, kf_workers *workers, kf_binary *binary, kf_file *file,
                        kf_error *error) {
    const kf_contents *contents = &binary->contents;
    kf_target_set_add_images(&file->targets, contents->images.items, contents->images.count);
    file->drivers = kf_drivers_for_contents(contents);
    for (size_t i = 0; i < contents->modules.count; i++) {
        file->unregistered_modules += contents->modules.items[i].role == KF_ROLE_UNREGISTERED;
        file->text_modules += contents->modules.items[i].role == KF_ROLE_UNREGISTERED &&
                              contents->modules.items[i].format == KF_FORMAT_PTX;
        file->linked_modules += contents->modules.items[i].role == KF_ROLE_DEVICE_LINKED;
        file->link_inputs += contents->modules.items[i].role == KF_ROLE_LINK_INPUT;
    }
    if (!file->results)
        KF_TRY(kf_judge_binary(questions, binary, file, error));
    if (questions->downloads)
        KF_TRY(kf_estimate_download(workers, binary, questions->downloads, file, error));
    if (questions->kernels)
        KF_TRY(kf_list_kernel_rows(workers, binary, questions->kernel_pattern, file, error));
    kf_binary_take_contents(binary, questions->images, &file->contents);
    return KF_OK;
}

static kf_status examine(const void *context, kf_workers *workers, kf_binary *binary, kf_file *file,
                         kf_error *error) {
    const kf_questions *questions = context;
    kf_file answered = {.results = file->results,
                        .library_parts = file->library_parts,
                        .member_size = file->member_size,
                        .is_packed = file->is_packed};
    file->results = NULL;
    file->library_parts = NULL;
    const kf_status status = answer(questions, workers, binary, &answered, error);
    if (status != KF_OK) {
        kf_file_free(&answered, questions->setup_count);
        return status;
    }
    answered.path = file->path;
    answered.input = file->input;
    answered.serial = file->serial;
    answered.identity = file->identity;
    answered.filtered_out = file->filtered_out;
    *file = answered;
    return KF_OK;
}

static kf_status examine_library(const void *questions, const char *path, kf_object *objects, size_t count,
                                 kf_error *error) {
    return kf_judge_library(questions, path, objects, count, error);
}

static void note_impossible_targets(const kf_file *file, int toolkit, kf_survey *survey) {
    for (size_t i = 0; toolkit && i < file->targets.count; i++) {
        const kf_target target = file->targets.items[i].target;
        const kf_architecture *architecture =
            kf_target_vendor(target) == KF_VENDOR_NVIDIA ? kf_architecture_of(target.arch) : NULL;
        if (!architecture || (toolkit >= kf_first_toolkit(target) &&
                              (!architecture->last_toolkit || toolkit <= architecture->last_toolkit)))
            continue;
        char name[KF_TARGET_NAME_SIZE];
        kf_text note = {0};
        kf_text_add(&note, "Warning: CUDA " KF_CUDA_FORMAT " cannot build %s, so there is no such binary.",
                    KF_CUDA_PARTS(toolkit), kf_target_name(target, name));
        kf_survey_add_note(survey, &note);
    }
}

static kf_status note_assumed_toolkit(const kf_inputs *inputs, kf_survey *survey, kf_error *error) {
    kf_target_list list;
    const kf_status status = kf_target_list_parse(inputs->targets, inputs->toolkit, &list, error);
    free(list.targets.items);
    if (status != KF_OK || inputs->toolkit || !list.depends_on_toolkit)
        return status;
    kf_text note = {0};
    kf_text_add(&note, "The list was read as CUDA " KF_CUDA_FORMAT " reads it; --toolkit names another.",
                KF_CUDA_PARTS(list.toolkit));
    kf_survey_add_note(survey, &note);
    return KF_OK;
}

static kf_status survey_targets(const kf_inputs *inputs, const kf_questions *questions, kf_survey *survey,
                                kf_error *error) {
    kf_binary *binary;
    KF_TRY(note_assumed_toolkit(inputs, survey, error));
    KF_TRY(kf_binary_from_targets(inputs->targets, inputs->toolkit, inputs->compression, &binary, error));
    kf_file file = {.path = inputs->targets};
    const kf_status status = examine(questions, NULL, binary, &file, error);
    kf_binary_close(binary);
    KF_TRY(status);
    note_impossible_targets(&file, inputs->toolkit, survey);
    KF_HEAP_APPEND(survey->files, file);
    survey->files_seen = 1;
    return KF_OK;
}

kf_status kf_survey_run(const kf_inputs *inputs, const kf_questions *questions, kf_survey *survey,
                        kf_error *error) {
    *survey = (kf_survey){0};
    for (size_t i = 0; i < questions->setup_count; i++)
        KF_APPEND(&survey->pool, survey->setups, questions->setups[i]);
    kf_questions asked = *questions;
    asked.check.struct_size = sizeof asked.check;
    asked.check.demangle = kf_demangle;
    asked.inputs = inputs;
    kf_handler handler = {examine, examine_library, &asked, .lists_downloads = asked.downloads,
                          .forks = asked.try_load != NULL};
    for (size_t i = 0; i < questions->setup_count; i++)
        handler.processors |= 1U << questions->setups[i].processor;
    return inputs->targets ? survey_targets(inputs, &asked, survey, error)
                           : kf_scan(inputs, handler, survey, error);
}
