#include "report/check_text.h"

#include "support/names.h"

#include "report/survey_text.h"
#include "verdict/fit.h"

#include <string.h>

enum { FILES_IN_FULL = 3 };

void kf_write_advice(kf_text *out, kf_style style, int indent, const kf_ruling *ruling) {
    const char *text;
    for (size_t i = 0; (text = kf_ruling_advice(ruling, i).text); i++)
        kf_text_add_paragraph(out, style, indent, text);
}

static void write_module(kf_text *out, const kf_contents *contents, size_t index, const kf_load *load) {
    static const char *const outcomes[] = {"not counted", "native",  "jit",
                                           "unknown",     "missing", "other GPUs"};
    const kf_module *module = &contents->modules.items[index];
    const kf_image *images = kf_module_images(contents, module);
    char name[KF_TARGET_NAME_SIZE];
    kf_text_add(out, "  module %-4zu %-11s", index, outcomes[load->outcome]);
    if (load->image >= 0)
        kf_text_add(out, " loads image %d, %s, of", load->image,
                    kf_target_name(images[load->image].target, name));
    else if (load->cuda_error)
        kf_text_add(out, " error %d; it has", load->cuda_error);
    else
        kf_text_add(out, " it has");
    for (size_t i = 0; i < module->image_count; i++)
        kf_text_add(out, " %s", kf_target_name(images[i].target, name));
    kf_text_add(out, "%s\n", module->image_count ? "" : " no images");
}

static void write_in_full(kf_text *out, const kf_check_report *report, const kf_file *file, size_t setup) {
    const kf_ruling *ruling = &file->rulings[setup];
    const kf_result *result = ruling->result;
    kf_text_add_printable(out, file->path);
    kf_text_add(out, " on ");
    kf_text_add_setup(out, &report->survey->setups.items[setup]);
    kf_text_add(out, ": ");
    kf_text_add_verdict(out, report->style, ruling->verdict, 0);
    kf_text_add(out, "%s\n", ruling->expected_gap ? " (expected)" : "");
    if (result->verdict == KF_VERDICT_NONE && !result->reason)
        kf_text_add(out, "  Its device code has no kernels.\n");
    kf_write_advice(out, report->style, 2, ruling);
    for (size_t i = 0; report->modules && i < file->contents.modules.count; i++)
        write_module(out, &file->contents, i, kf_result_load(result, i));
}

static void write_overview_row(kf_text *out, const kf_check_report *report, size_t setup, size_t file_count) {
    const kf_survey *survey = report->survey;
    const kf_gpu *gpu = &survey->setups.items[setup].gpu;
    const kf_verdict verdict = kf_setup_verdict(report, setup);
    const kf_file *first = NULL;
    size_t alike = 0;
    for (size_t i = 0; i < survey->files.count; i++) {
        const kf_file *file = &survey->files.items[i];
        if (file->rulings && kf_ruling_causes(&file->rulings[setup], verdict) && alike++ == 0)
            first = file;
    }
    char capability[KF_TARGET_NAME_SIZE];
    const char *generation = kf_gpu_generation(gpu);
    kf_text_add(out, "  %-7s %-12s %-6s  ", kf_gpu_capability(gpu, capability), generation ? generation : "",
                gpu->target.kind == KF_CODE_SASS && kf_is_jetson(gpu->target.arch) ? "Jetson" : "");
    const bool explained = first && verdict > KF_VERDICT_NATIVE;
    kf_text_add_verdict(out, report->style, verdict, explained ? 8 : 0);
    if (explained)
        kf_text_add(out, " %s", kf_facts_of_reason(first->results[setup]->reason)->summary);
    if (explained && file_count > 1) {
        kf_text_add(out, " (");
        kf_text_add_printable(out, kf_file_name(first->path));
        if (alike > 1)
            kf_text_add(out, " and %zu more", alike - 1);
        kf_text_add(out, ")");
    }
    kf_text_add(out, "\n");
}

static void write_overview(kf_text *out, const kf_check_report *report, size_t file_count) {
    kf_text_add_printable(out, report->subject);
    kf_text_add(out, " on each type of GPU:\n");
    for (size_t s = 0; s < report->survey->setups.count; s++)
        write_overview_row(out, report, s, file_count);
    kf_text_add(out, "Name a GPU with --gpu to see the cause and the fix.\n");
}

static void write_setups(kf_text *out, const kf_check_report *report, size_t file_count) {
    const kf_survey *survey = report->survey;
    const bool in_full = report->verbose || report->modules;
    for (size_t s = 0; s < survey->setups.count; s++) {
        const size_t start = out->size;
        if (file_count > FILES_IN_FULL)
            kf_write_grouped(out, report, s);
        if (file_count > FILES_IN_FULL && in_full)
            kf_text_add(out, "\n");
        for (size_t i = 0; (in_full || file_count <= FILES_IN_FULL) && i < survey->files.count; i++)
            if (survey->files.items[i].results)
                write_in_full(out, report, &survey->files.items[i], s);
        const bool several_lines =
            !out->failed && strchr(out->data + start, '\n') != out->data + out->size - 1;
        if (several_lines && s + 1 < survey->setups.count)
            kf_text_add(out, "\n");
    }
}

void kf_check_write_text(kf_text *out, const kf_check_report *report) {
    const kf_survey *survey = report->survey;
    const size_t errors = kf_survey_error_count(survey);
    const size_t file_count = survey->files.count - errors;
    if (report->preamble && file_count)
        kf_write_note(out, report->style, report->preamble);
    if (file_count && report->overview && !report->verbose && !report->modules) {
        write_overview(out, report, file_count);
    } else if (file_count) {
        write_setups(out, report, file_count);
    } else if (!errors) {
        kf_text_add_printable(out, report->subject);
        kf_text_add(out, ": ");
        kf_text_add_verdict(out, report->style, report->decision->verdict, 0);
        kf_text_add(out, "\n  ");
        kf_write_no_device_code(out, survey);
    }
    kf_write_survey_notes(out, report->style, survey);
}
