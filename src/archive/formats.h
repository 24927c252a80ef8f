/* The reader of each format of archive, apart from zip. */
#ifndef KF_ARCHIVE_FORMATS_H
#define KF_ARCHIVE_FORMATS_H

#include "archive/member.h"

/* Static libraries and .deb files. libarchive reads neither thin libraries nor Microsoft's, and would not
 * let an object on disk be read by its headers alone. */

static inline bool kf_is_ar(const kf_stream *stream) {
    return KF_STARTS_WITH(stream, "!<arch>\n") || KF_STARTS_WITH(stream, "!<thin>\n");
}

static inline bool kf_is_deb(const kf_stream *stream) {
    return KF_STARTS_WITH(stream, "!<arch>\ndebian-binary");
}

kf_archive_reader kf_read_ar;

/* The archive that PyInstaller puts into a program made with --onefile. */

/* Finds the archive that ends near the end of `range`. Its size is 0 when there is none. */
kf_status kf_find_pyinstaller(kf_range range, kf_range *archive, kf_error *error);

/* Reads a stream that lies in such a range. */
kf_archive_reader kf_read_pyinstaller;

/* squashfs, as enroot, snap and AppImage use it, and Apptainer's SIF files around it. */

/* Text has no zero where the version stands. */
static inline bool kf_is_squashfs(const kf_stream *stream) {
    return KF_STARTS_WITH(stream, "hsqs") && kf_stream_starts_with(stream, 29, "", 1);
}

static inline bool kf_is_sif(const kf_stream *stream) {
    return kf_stream_starts_with(stream, 32, "SIF_MAGIC", sizeof "SIF_MAGIC");
}

/* Both need a stream that lies in a range. */
kf_archive_reader kf_read_squashfs, kf_read_sif;

/* The same for files that are read later, and in any order. Close what was opened in any case; it may be
 * NULL. */
typedef struct kf_squashfs kf_squashfs;

kf_status kf_squashfs_open(kf_range range, kf_squashfs **opened, kf_error *error);
void kf_squashfs_close(kf_squashfs *in);

/* Hands out all members in order, folders too. A file's `offset` is its number. */
kf_status kf_squashfs_list(kf_squashfs *in, const kf_member_visitor *visitor, kf_error *error);
kf_status kf_squashfs_open_file(const kf_squashfs *in, uint64_t number, kf_source *source, kf_error *error);

/* What libarchive reads for us: tar, cpio, a zip that is a stream, the rarer compressions, and the wrapping
 * of an RPM. */

bool kf_is_tar(const kf_stream *stream);
bool kf_is_cpio(const kf_stream *stream);
bool kf_has_libarchive_filter(const kf_stream *stream);

kf_archive_reader kf_unpack;

/* Formats that may hold device code, and that kernfit recognises but does not read. */

bool kf_is_unreadable(const kf_stream *stream);

/* Fails, with a message that names the format. */
kf_archive_reader kf_refuse_unreadable;

/* Text in UTF-16, as Windows PowerShell writes it, handed out as if it were compressed. PTX is all ASCII, so
 * any other character becomes a question mark. */

bool kf_is_utf16(const kf_stream *stream);

kf_archive_reader kf_read_utf16;

#endif
