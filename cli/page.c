#include "page.h"

#include "command.h"
#include "interruption.h"
#include "report/html_page.h"
#include "tree/staging.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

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

/* For a pipe or a device, which cannot be replaced. */
static kf_status write_through(const char *path, const kf_text *page, kf_error *error) {
    FILE *file = fopen(path, "wb");
    const bool written = file && fwrite(page->data, 1, page->size, file) == page->size;
    return file && fclose(file) == 0 && written
               ? KF_OK
               : KF_FAIL(error, KF_ERROR_IO, "cannot write: %s", strerror(errno));
}

/* An earlier page stays until the new one is whole. */
static kf_status replace_file(kf_staged_file *staged, const kf_text *page, kf_error *error) {
    KF_TRY(kf_staged_open(staged, error));
    kf_source earlier;
    if (kf_source_open(staged->path, &earlier, NULL) == KF_OK) {
        const kf_status status =
            kf_copy_file_attributes(earlier.descriptor, staged->source.descriptor, KF_AS_REPLACEMENT, error);
        kf_source_close(&earlier);
        KF_TRY(status);
    }
    KF_TRY(kf_staged_append(staged, page->data, page->size, error));
    return kf_staged_commit(staged, NULL, false, error);
}

bool write_page(const char *path, kf_text *page) {
    kf_pool pool = {0};
    kf_staged_file staged = {.path = kf_tree_real_path(&pool, &kf_this_machine, path), .is_public = true};
    kf_error error;
    watch_for_interruption();
    const kf_status status = kf_tree_stat(&kf_this_machine, path).kind > KF_NODE_FILE
                                 ? write_through(path, page, &error)
                                 : replace_file(&staged, page, &error);
    kf_staged_close(&staged);
    stop_watching();
    kf_pool_free(&pool);
    kf_text_free(page);
    return status == KF_OK || !complain("%s: %s", path, error.message);
}
