/* A binary: its contents, and the source that their payloads are read from on demand. */
#ifndef KF_FORMATS_BINARY_H
#define KF_FORMATS_BINARY_H

#include "formats/contents.h"
#include "formats/reader.h"

struct kf_binary {
    kf_contents contents;
    kf_source source;
    bool owns_source;
    const char *path;                   /* NULL when it has none; expected gaps are matched against it */
    kf_image_summary **summaries;       /* one for each image, NULL until it is asked for */
    uint64_t file_offset, file_size;    /* in the source; both 0 for a binary that a process has mapped */
    unsigned signs_sought, signs_found; /* with bit (1 << sign) for each */
};

/* An empty binary over `source`, for a caller that adds the modules itself and then calls
 * kf_binary_finish. NULL when memory runs out. */
kf_binary *kf_binary_new(kf_source source, kf_format format);

/* Completes the info, once all modules are there. */
kf_status kf_binary_finish(kf_binary *binary, kf_error *error);

/* Finishes `made` and puts it in `*binary`; or closes it, if `status` or the finishing is a failure. */
kf_status kf_binary_hand_out(kf_binary *made, kf_status status, kf_binary **binary, kf_error *error);

/* Reads the file that fills `range`, whose source must outlive the binary. */
kf_status kf_binary_from_range(kf_range range, const char *path, kf_binary **binary, kf_error *error);

/* Moves the info out, with or without the modules and images. Only kf_binary_close may follow. */
void kf_binary_take_contents(kf_binary *binary, bool with_images, kf_contents *contents);

/* For a caller that is about to add or move images. */
void kf_binary_forget_summaries(kf_binary *binary);

/* Reads an image's payload the first time that it is asked for. */
kf_status kf_binary_summary(kf_binary *binary, size_t image, const kf_image_summary **summary,
                            kf_error *error);

/* Searches for a sign the first time that it is asked for. */
kf_status kf_binary_shows(kf_binary *binary, kf_sign sign, bool *shows, kf_error *error);

#endif
