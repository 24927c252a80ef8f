#include "archive/payload.h"

#include "archive/formats.h"
#include "archive/zip.h"
#include "base/array.h"
#include "formats/elf.h"
#include "formats/pe.h"

#include <string.h>

/* Every format has a zero this near to its start. */
enum { FARTHEST_ZERO = 2048 };

static const kf_archive_format pyinstaller = {NULL, kf_read_pyinstaller, KF_ARCHIVE_OTHER};
static const kf_archive_format zip = {NULL, kf_read_zip, KF_ARCHIVE_ZIP};

bool kf_script_may_have_payload(const kf_stream *stream) {
    return KF_STARTS_WITH(stream, "#!") &&
           (stream->start_size == sizeof stream->start || memchr(stream->start, 0, stream->start_size));
}

static kf_range range_from(kf_range range, uint64_t start) {
    start = KF_MIN(start, range.size);
    return (kf_range){range.source, range.offset + start, range.size - start};
}

static kf_status find_zero(kf_window *window, uint64_t *at, kf_error *error) {
    const uint8_t *zero = NULL;
    for (*at = 0; !zero && *at < window->range.size;) {
        kf_view view;
        KF_TRY(kf_window_at(window, *at, 1, KF_WINDOW_SIZE, "data", &view, error));
        zero = memchr(view.bytes, 0, view.size);
        *at += zero ? (size_t)(zero - view.bytes) : view.size;
    }
    return KF_OK;
}

/* A payload starts the range, or the line after some text. */
static kf_status find_after_text(kf_window *window, kf_payload *payload, kf_error *error) {
    uint64_t zero;
    KF_TRY(find_zero(window, &zero, error));
    if (zero == window->range.size)
        return KF_OK;
    const uint64_t from = zero - KF_MIN(zero, FARTHEST_ZERO);
    kf_view text;
    KF_TRY(kf_window_at(window, from, (size_t)(zero - from), 0, "data", &text, error));
    for (uint64_t at = from; at <= zero && !payload->bytes.size; at++) {
        if (at && (at == from || text.bytes[at - from - 1] != '\n'))
            continue;
        kf_stream candidate = kf_stream_of_range(range_from(window->range, at));
        KF_TRY(kf_stream_peek(&candidate, error));
        if (kf_is_archive_or_binary(&candidate))
            payload->bytes = candidate.range;
    }
    payload->is_unknown = !payload->bytes.size;
    return KF_OK;
}

static kf_status find_appended(kf_range rest, kf_payload *payload, kf_error *error) {
    uint64_t padding = 0;
    KF_TRY(kf_skip_padding(rest, &padding, error));
    kf_window window = {.range = range_from(rest, padding)};
    const kf_status status = find_after_text(&window, payload, error);
    kf_window_close(&window);
    KF_TRY(status);
    /* A zip file is found by its end, whatever lies before it. */
    bool is_zip = false;
    if (!payload->bytes.size)
        KF_TRY(kf_ends_as_zip(rest, &is_zip, error));
    if (is_zip)
        *payload = (kf_payload){.bytes = rest, .format = &zip};
    return KF_OK;
}

/* PyInstaller's archive is a section on Linux, and elsewhere follows the program. */
static kf_status measure_elf(kf_range file, uint64_t *end, kf_range *python_data, kf_error *error) {
    kf_elf elf;
    const kf_status status = kf_elf_open(file, &elf, error);
    *end = elf.header.sections_offset + elf.section_count * elf.header.section_size;
    for (size_t i = 0; i < elf.section_count; i++)
        if (elf.sections[i].type != 0 && elf.sections[i].type != KF_SHT_NOBITS)
            *end = KF_MAX(*end, elf.sections[i].offset + elf.sections[i].size);
    for (size_t i = 0; i < elf.segment_count; i++)
        *end = KF_MAX(*end, elf.segments[i].offset + elf.segments[i].size);
    const kf_elf_section *section = kf_elf_find_section(&elf, "pydata");
    if (section && section->type == KF_SHT_PROGBITS)
        *python_data = (kf_range){file.source, file.offset + section->offset, section->size};
    kf_elf_close(&elf);
    return status;
}

static kf_status measure_pe(kf_range file, uint64_t *end, kf_error *error) {
    kf_pe pe;
    KF_TRY(kf_pe_open(file, &pe, error));
    for (size_t i = 0; i < pe.section_count; i++) {
        kf_pe_section section;
        KF_TRY(kf_pe_section_at(&pe, i, &section, error));
        *end = KF_MAX(*end, section.offset + section.padded_size);
    }
    return KF_OK;
}

kf_status kf_find_payloads(const kf_stream *stream, kf_payload payloads[KF_MOST_PAYLOADS], kf_error *error) {
    const kf_range file = stream->range;
    const kf_format format = kf_identify(stream->start, stream->start_size);
    payloads[0] = (kf_payload){.format = &pyinstaller};
    payloads[1] = (kf_payload){0};
    uint64_t end = 0;
    kf_range python_data = {0};
    if (format == KF_FORMAT_ELF)
        KF_TRY(measure_elf(file, &end, &python_data, error));
    else if (format == KF_FORMAT_PE)
        KF_TRY(measure_pe(file, &end, error));
    if (python_data.size)
        KF_TRY(kf_find_pyinstaller(python_data, &payloads[0].bytes, error));
    if (end >= file.size || (format != KF_FORMAT_UNKNOWN && end == 0))
        return KF_OK;
    const kf_range rest = range_from(file, end);
    if (end && !python_data.size)
        KF_TRY(kf_find_pyinstaller(rest, &payloads[0].bytes, error));
    return payloads[0].bytes.size && !python_data.size ? KF_OK : find_appended(rest, &payloads[1], error);
}
