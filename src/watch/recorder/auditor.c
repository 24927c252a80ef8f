/* The library that LD_AUDIT names. It records what the loader seeks and opens, and puts the stand-in in place
 * of whichever driver a search arrives at. The loader calls it under its lock, so one thread at a time. */
#include "watch/recorder/record.h"
#include "watch/recorder/static_tls.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static kf_log_header *header;
static bool has_started;
static char sought[KF_LOG_TEXT_SIZE], stand_in[KF_LOG_TEXT_SIZE];
static char driver[KF_LOG_TEXT_SIZE], real_driver[KF_LOG_TEXT_SIZE]; /* as it was found, and without links */
static bool has_driver;
static char buffers[2][KF_LOG_TEXT_SIZE]; /* not on the stack, which may be small */

static void keep(char to[KF_LOG_TEXT_SIZE], const char *text) {
    const size_t size = strnlen(text, KF_LOG_TEXT_SIZE - 1);
    memcpy(to, text, size);
    to[size] = '\0';
}

KF_EXPORTED unsigned la_version(unsigned version) {
    header = kf_record_open(true);
    if (header) {
        const char *called_as = (const char *)getauxval(AT_EXECFN); /* NOLINT(performance-no-int-to-ptr) */
        keep(stand_in, header->stand_in);
        kf_record((kf_event_facts){.kind = KF_EVENT_PROGRAM},
                  kf_absolute(called_as ? called_as : "", buffers[0]), kf_absolute("", buffers[1]), "");
        if (header->first_process == getpid())
            KF_STORE(header->saw_first_process, 1);
    }
    /* The few calls that are used here are the same in every version. */
    return version;
}

static bool is_named_as_driver(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash && strncmp(slash + 1, "libcuda.so", strlen("libcuda.so")) == 0;
}

/* The loader passes over a library for another processor, and the search must go on as it would have. */
static bool suits_this_process(const char *path) {
    extern const ElfW(Ehdr) __ehdr_start; /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */
    ElfW(Ehdr) start = {0};
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const bool is_whole = read(file, &start, sizeof start) == sizeof start;
    close(file);
    return is_whole && memcmp(start.e_ident, __ehdr_start.e_ident, EI_VERSION) == 0 &&
           start.e_machine == __ehdr_start.e_machine;
}

/* The stand-in serves one driver. A process that opens a second gets that one as it is. */
static bool takes_stand_in(const char *path) {
    if (!is_named_as_driver(path) || !suits_this_process(path) || !realpath(path, buffers[0]) ||
        access(stand_in, R_OK) != 0)
        return false;
    if (has_driver)
        return strcmp(buffers[0], real_driver) == 0;
    keep(real_driver, buffers[0]);
    keep(driver, path);
    return true;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the loader's header declares it. */
KF_EXPORTED char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag) {
    if (!header)
        return (char *)name;
    if (strcmp(name, KF_REAL_DRIVER) == 0) {
        has_driver = true;
        return driver;
    }
    const struct link_map *seeker = (const struct link_map *)*cookie; /* NOLINT(performance-no-int-to-ptr) */
    if (flag == LA_SER_ORIG) {
        keep(sought, name);
        kf_record((kf_event_facts){.kind = KF_EVENT_SOUGHT}, sought, "",
                  kf_absolute(seeker->l_name, buffers[0]));
    }
    if (!strchr(name, '/') || access(name, F_OK) != 0)
        return (char *)name;
    kf_record((kf_event_facts){KF_EVENT_FOUND, .detail = flag == LA_SER_LIBPATH ? KF_FOUND_BY_VARIABLE : 0},
              sought, kf_absolute(name, buffers[0]), kf_absolute(seeker->l_name, buffers[1]));
    return takes_stand_in(name) ? stand_in : (char *)name;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): likewise. */
KF_EXPORTED unsigned la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie) {
    (void)cookie;
    if (!strchr(map->l_name, '/'))
        return 0;
    if (!has_started && lmid == LM_ID_BASE)
        kf_make_room_for_tls(map, header != NULL);
    if (header)
        kf_record((kf_event_facts){.kind = KF_EVENT_OPENED}, "", kf_absolute(map->l_name, buffers[0]), "");
    return 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): likewise. */
KF_EXPORTED void la_activity(uintptr_t *cookie, unsigned flag) {
    const struct link_map *first = (const struct link_map *)*cookie; /* NOLINT(performance-no-int-to-ptr) */
    has_started |= flag == LA_ACT_CONSISTENT && !*first->l_name;
}
