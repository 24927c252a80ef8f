#include "watch/recorder/static_tls.h"

#include "watch/recorder/record.h"

#include <gnu/libc-version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define TUNABLE "glibc.rtld.optional_static_tls="

enum { SPARE_BYTES = 512, MOST_ALIGNMENT = 64, FIRST_WITH_TUNABLE = 32 };

static char **arguments;

__attribute__((constructor)) static void keep_arguments(int count, char **given) {
    (void)count;
    arguments = given;
}

/* Only on x86-64 does every linker mark the libraries that cannot do with dynamic storage. */
static bool needs_static_storage(const struct link_map *library) {
#ifdef __x86_64__
    for (const ElfW(Dyn) *entry = library->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_FLAGS)
            return entry->d_un.d_val & DF_STATIC_TLS;
    return false;
#else
    return library->l_ld;
#endif
}

static ElfW(Phdr) storage_of(const struct link_map *library) {
    ElfW(Ehdr) start;
    ElfW(Phdr) segment = {0};
    FILE *file = fopen(library->l_name, "rbe");
    if (!file)
        return segment;
    if (fread(&start, sizeof start, 1, file) == 1 && fseek(file, (long)start.e_phoff, SEEK_SET) == 0)
        for (size_t i = 0; i < start.e_phnum && segment.p_type != PT_TLS; i++)
            if (fread(&segment, sizeof segment, 1, file) != 1)
                break;
    fclose(file);
    return segment.p_type == PT_TLS ? segment : (ElfW(Phdr)){0};
}

static size_t number_at(const char *text) {
    size_t number = 0;
    for (; *text >= '0' && *text <= '9'; text++)
        number = number * 10 + (size_t)(*text - '0');
    return number;
}

/* The last setting counts. */
static size_t room_asked_for(const char *tunables) {
    size_t room = 0;
    for (const char *at = tunables; at && (at = strstr(at, TUNABLE)); at++)
        room = number_at(at + strlen(TUNABLE));
    return room;
}

void kf_make_room_for_tls(const struct link_map *library, bool has_log) {
    static size_t needed;
    static char text[KF_LOG_TEXT_SIZE];
    /* Where the loader itself was the command, it has changed the arguments. */
    if (!arguments || !getauxval(AT_BASE) || !needs_static_storage(library))
        return;
    const ElfW(Phdr) storage = storage_of(library);
    const char *tunables = getenv("GLIBC_TUNABLES");
    const bool can_grow = has_log && number_at(gnu_get_libc_version() + strlen("2.")) >= FIRST_WITH_TUNABLE;
    needed += storage.p_memsz + storage.p_align;
    if (storage.p_align <= MOST_ALIGNMENT &&
        needed <= 2 * SPARE_BYTES + (can_grow ? room_asked_for(tunables) : 0))
        return;
    if (can_grow && storage.p_align <= MOST_ALIGNMENT &&
        snprintf(text, sizeof text, "%s%s" TUNABLE "%zu", tunables ? tunables : "", tunables ? ":" : "",
                 needed + SPARE_BYTES) < (int)sizeof text) {
        setenv("GLIBC_TUNABLES", text, 1);
    } else {
        unsetenv("LD_AUDIT");
        if (has_log)
            kf_record((kf_event_facts){.kind = KF_EVENT_UNWATCHED}, "", kf_absolute("", text), "");
    }
    memset(text, 0, sizeof text);
    if (readlink("/proc/self/exe", text, sizeof text - 1) > 0)
        execv(text, arguments);
}
