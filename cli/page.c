#include "page.h"

#include "command.h"
#include "report/html_page.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

bool may_write_page(const char *path) {
    if (strcmp(path, "-") == 0)
        return !complain("--html takes a file, since the report goes to standard output");
    const char *extension = strrchr(path, '.');
    struct stat found;
    if ((extension && strncasecmp(extension, ".htm", 4) == 0) || stat(path, &found) != 0 ||
        !S_ISREG(found.st_mode) || !found.st_size)
        return true;
    char start[sizeof KF_HTML_START] = "";
    FILE *file = fopen(path, "rb");
    const bool is_page = file && fgets(start, sizeof start, file) && strcasecmp(start, KF_HTML_START) == 0;
    if (file)
        fclose(file);
    return is_page || !complain("--html would overwrite %s, which is not a web page", path);
}

static bool write_and_close(FILE *file, const kf_text *page) {
    const bool written = file && fwrite(page->data, 1, page->size, file) == page->size;
    return file && fclose(file) == 0 && written;
}

/* An earlier page stays until the new one is whole. */
static bool replace_file(const char *path, const kf_text *page) {
    struct stat earlier;
    const bool exists = stat(path, &earlier) == 0;
    if (exists && !S_ISREG(earlier.st_mode))
        return write_and_close(fopen(path, "wb"), page);
    char resolved[PATH_MAX];
    if (exists && !(path = realpath(path, resolved)))
        return false;
    char draft[PATH_MAX + 32];
    snprintf(draft, sizeof draft, "%s.%ld", path, (long)getpid());
    FILE *file = fopen(draft, "wbx");
    if (file && exists)
        chmod(draft, earlier.st_mode & ACCESSPERMS);
    const bool opened = file;
    if (write_and_close(file, page) && rename(draft, path) == 0)
        return true;
    const int cause = errno;
    if (opened)
        unlink(draft);
    errno = cause;
    return false;
}

bool write_page(const char *path, kf_text *page) {
    const bool written = !page->failed && replace_file(path, page);
    if (!written)
        complain("cannot write %s: %s", path, page->failed ? "out of memory" : strerror(errno));
    kf_text_free(page);
    return written;
}
