#include "loader/compat_note.h"

#include "base/array.h"
#include "formats/elf.h"
#include "target/versions.h"

#include <jansson.h>
#include <string.h>

enum { LONGEST_NOTE = 4096, LAST_BRANCH = 9999 };

/* The note holds {"format":1,"CUDA version":"13.2","driver":[535,570],"device":[1,2]} and a NUL. */
static void parse_note(const kf_view *text, kf_cuda_compat *compat) {
    json_t *root =
        json_loadb((const char *)text->bytes, strnlen((const char *)text->bytes, text->size), 0, NULL);
    if (!root)
        return;
    const char *version = json_string_value(json_object_get(root, "CUDA version"));
    const json_t *drivers = json_object_get(root, "driver");
    kf_cuda_compat found = {0};
    for (size_t i = 0; i < KF_MIN(json_array_size(drivers), KF_MOST_COMPAT_BRANCHES); i++) {
        const json_int_t branch = json_integer_value(json_array_get(drivers, i));
        if (branch > 0 && branch <= LAST_BRANCH)
            found.branches[found.branch_count++] = (int)branch;
    }
    if (version && kf_toolkit_parse(version, &found.cuda, NULL) == KF_OK)
        *compat = found;
    json_decref(root);
}

kf_status kf_cuda_compat_read(kf_range file, kf_cuda_compat *compat, kf_error *error) {
    *compat = (kf_cuda_compat){0};
    kf_elf elf;
    kf_view notes = {0};
    kf_elf_note note;
    kf_status status = kf_elf_open(file, &elf, error);
    const kf_elf_section *section = kf_elf_find_section(&elf, ".note.cuda.fwd_compatibility");
    if (section && section->size <= LONGEST_NOTE)
        status = kf_elf_view(&elf, section, &notes, error);
    if (kf_elf_next_note(&notes, &(size_t){0}, &note))
        parse_note(&note.description, compat);
    kf_view_close(&notes);
    kf_elf_close(&elf);
    return status;
}
