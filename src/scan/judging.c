#include "scan/judging.h"

#include "formats/binary.h"
#include "scan/joined_objects.h"
#include "support/demangle.h"
#include "target/forward_compatibility.h"

#include <stdlib.h>

static kf_inquiry inquiry_of(const kf_questions *questions, size_t setup) {
    return (kf_inquiry){.gpu = &questions->setups[setup].gpu,
                        .driver = &questions->setups[setup].driver,
                        .options = &questions->check,
                        .processor = questions->setups[setup].processor,
                        .also_with_new_driver = questions->with_cuda_compat &&
                                                questions->setups[setup].driver.cuda &&
                                                kf_gpu_takes_cuda_compat(&questions->setups[setup].gpu),
                        .without_advice = questions->without_advice,
                        .without_loads = !questions->loads};
}

/* The trial needs a first verdict, to know which modules are worth loading. */
static kf_status run_trial(const kf_questions *questions, size_t setup, kf_binary *binary, kf_trial **trial,
                           kf_error *error) {
    const kf_setup *machine = &questions->setups[setup];
    kf_result *untried;
    KF_TRY(kf_check(binary, &machine->gpu, &machine->driver, &questions->check, &untried, error));
    *trial = kf_allocated(kf_trial_new(binary->contents.modules.count));
    const kf_status status =
        questions->try_load(questions->try_context, binary, machine, untried, *trial, error);
    kf_result_free(untried);
    return status;
}

static kf_status judge_alone(const kf_questions *questions, kf_binary *binary, int runtime, kf_file *file,
                             kf_error *error) {
    kf_subject subject = kf_subject_of(binary);
    subject.runtime = KF_MAX(subject.runtime, runtime);
    file->results = kf_allocated(calloc(questions->setup_count + 1, sizeof(kf_result *)));
    kf_text repair_path = {0};
    if (binary->path && !questions->without_advice)
        kf_text_add_repair_path(&repair_path, questions->inputs, binary->path);
    kf_status status = KF_OK;
    for (size_t i = 0; status == KF_OK && i < questions->setup_count; i++) {
        kf_inquiry inquiry = inquiry_of(questions, i);
        kf_trial *trial = NULL;
        if (questions->try_load)
            status = run_trial(questions, i, binary, &trial, error);
        inquiry.trial = trial;
        inquiry.repair_path = repair_path.size ? repair_path.data : NULL;
        if (status == KF_OK)
            status = kf_check_subject(&subject, &inquiry, &file->results[i], error);
        if (status == KF_OK && i)
            kf_result_share(&file->results[i], file->results[i - 1]);
        free(trial);
        const kf_status demangled = kf_demangle_status(error);
        status = demangled == KF_OK ? status : demangled;
    }
    kf_text_free(&repair_path);
    return status;
}

kf_status kf_judge_binary(const kf_questions *questions, kf_binary *binary, kf_file *file, kf_error *error) {
    return judge_alone(questions, binary, 0, file, error);
}

static kf_trial *join_trials(const kf_joined_objects *joined, size_t setup) {
    kf_trial *whole = kf_allocated(kf_trial_new(joined->contents.modules.count));
    for (size_t i = 0, first = 0; i < joined->count; i++) {
        const kf_object *object = &joined->objects[i];
        const kf_trial *own =
            object->file.results ? kf_full_result_of(object->file.results[setup])->trial : NULL;
        if (own)
            memcpy(&whole->cuda_errors[first], own->cuda_errors,
                   own->module_count * sizeof *own->cuda_errors);
        if (own && own->failure[0])
            memcpy(whole->failure, own->failure, sizeof whole->failure);
        first += object->binary->contents.modules.count;
    }
    return whole;
}

static kf_status give_parts(const kf_joined_objects *joined, const kf_inquiry *inquiry, size_t setup,
                            bool with_new_driver, kf_reasons *reasons, kf_error *error) {
    kf_judgement library;
    const kf_status status = kf_judge(&joined->subject, inquiry, &library, error);
    const int oldest_driver = status == KF_OK ? kf_oldest_driver(&library) : 0;
    for (size_t i = 0, first = 0; status == KF_OK && i < joined->count; i++) {
        const kf_file *file = &joined->objects[i].file;
        const size_t count = joined->objects[i].binary->contents.modules.count;
        first += count;
        if (!file->results)
            continue;
        const kf_result *alone = file->results[setup];
        const kf_result *cured = with_new_driver ? kf_full_result_of(alone)->with_new_driver : NULL;
        kf_library_parts *parts = &file->library_parts[setup];
        kf_library_part *part = with_new_driver ? &parts->with_new_driver : &parts->as_asked;
        *part = kf_library_part_of(&library, first - count, count, cured ? cured : alone);
        part->oldest_driver = oldest_driver;
    }
    *reasons = library.reasons;
    kf_judgement_free(&library);
    KF_TRY(kf_demangle_status(error));
    return status;
}

static kf_status judge_whole(const kf_questions *questions, const kf_joined_objects *joined, size_t setup,
                             kf_error *error) {
    kf_inquiry inquiry = inquiry_of(questions, setup);
    kf_trial *trial = questions->try_load ? join_trials(joined, setup) : NULL;
    inquiry.trial = trial;
    kf_reasons reasons;
    kf_status status = give_parts(joined, &inquiry, setup, false, &reasons, error);
    if (status == KF_OK && inquiry.also_with_new_driver && kf_newer_libcuda_may_help(reasons)) {
        kf_driver driver;
        inquiry = kf_with_new_driver(inquiry, &driver);
        status = give_parts(joined, &inquiry, setup, true, &reasons, error);
    }
    free(trial);
    return status;
}

/* An object that cannot be judged is tried again alone, and then gets its error. */
static void judge_object(const kf_questions *questions, int runtime, kf_object *object) {
    kf_file *file = &object->file;
    kf_error cause;
    if (judge_alone(questions, object->binary, runtime, file, &cause) == KF_OK)
        file->library_parts = kf_allocated(calloc(questions->setup_count + 1, sizeof *file->library_parts));
    else
        kf_file_free_results(file, questions->setup_count);
}

kf_status kf_judge_library(const kf_questions *questions, const char *path, kf_object *objects, size_t count,
                           kf_error *error) {
    kf_joined_objects joined;
    kf_join_objects(path, objects, count, &joined);
    for (size_t i = 0; i < count; i++)
        judge_object(questions, joined.subject.runtime, &objects[i]);
    kf_status status = KF_OK;
    for (size_t setup = 0; status == KF_OK && setup < questions->setup_count; setup++)
        status = judge_whole(questions, &joined, setup, error);
    kf_joined_objects_free(&joined);
    return status;
}
