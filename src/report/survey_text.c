#include "report/survey.h"

enum { LIBRARIES_SHOWN = 6 };

void kf_write_note(kf_text *out, kf_style style, const char *note) {
    kf_text printable = {0};
    kf_text_add_printable(&printable, note);
    kf_text_add_paragraph(out, style, 0, kf_text_string(&printable));
    kf_text_free(&printable);
}

static void write_missing(kf_text *out, kf_style style, const kf_missing_library *libraries, size_t count) {
    kf_text line = {0};
    kf_text_add(&line, "Missing: %s needs ", libraries->needed_by);
    if (libraries->symbol)
        kf_text_add(&line, "%s%s", libraries->symbol, *libraries->name ? " from " : "");
    for (size_t i = 0; i < count; i++)
        if (i < LIBRARIES_SHOWN || strstr(libraries[i].name, "cudart"))
            kf_text_add(&line, "%s%s", kf_list_separator(i, count), libraries[i].name);
    if (count > LIBRARIES_SHOWN)
        kf_text_add(&line, " and others, %zu in all", count);
    kf_text_add(&line, libraries->symbol
                           ? ". The versions do not match; kernfit doctor says what to install."
                           : ". Install what is missing, or add its folder to LD_LIBRARY_PATH.");
    kf_write_note(out, style, kf_text_string(&line));
    kf_text_free(&line);
}

static void write_notes(kf_text *out, kf_style style, const kf_survey *survey, const char *left_out) {
    const kf_missing_library *missing = survey->missing_libraries.items;
    if (out->size && (survey->notes.count > (left_out != NULL) || survey->missing_libraries.count))
        kf_text_add(out, "\n");
    for (size_t first = 0, end = 0; first < survey->missing_libraries.count; first = end) {
        while (end < survey->missing_libraries.count &&
               strcmp(missing[end].needed_by, missing[first].needed_by) == 0 &&
               (end == first || !(missing[first].symbol || missing[end].symbol)))
            end++;
        write_missing(out, style, &missing[first], end - first);
    }
    for (size_t i = 0; i < survey->notes.count; i++)
        if (!left_out || strcmp(survey->notes.items[i], left_out) != 0)
            kf_write_note(out, style, survey->notes.items[i]);
}

void kf_write_survey_notes(kf_text *out, kf_style style, const kf_survey *survey) {
    write_notes(out, style, survey, NULL);
}

void kf_write_notes_of_failure(kf_text *out, kf_style style, const kf_survey *survey) {
    write_notes(out, style, survey, survey->caveat);
}

void kf_write_no_device_code(kf_text *out, const kf_survey *survey) {
    kf_text_add(out, "No device code was found in ");
    kf_text_add_count(out, survey->files_seen, "file");
    kf_text_add(out, ".\n");
}
