#include "archive/archive.h"

#include "archive/compression.h"
#include "archive/formats.h"
#include "archive/zip.h"
#include "base/array.h"

/* The first that matches is used. */
static const kf_archive_format formats[] = {
    {kf_is_gzip, kf_read_gzip, KF_ARCHIVE_COMPRESSED},
    {kf_is_xz, kf_read_xz, KF_ARCHIVE_COMPRESSED},
    {kf_is_zstd, kf_read_zstd, KF_ARCHIVE_COMPRESSED},
    {kf_is_deb, kf_read_ar, KF_ARCHIVE_OTHER},
    {kf_is_ar, kf_read_ar, KF_ARCHIVE_LIBRARY},
    {kf_is_zip, kf_read_zip, KF_ARCHIVE_ZIP},
    {kf_is_squashfs, kf_read_squashfs, KF_ARCHIVE_FILE_SYSTEM},
    {kf_is_sif, kf_read_sif, KF_ARCHIVE_FILE_SYSTEM},
    {kf_is_tar, kf_unpack, KF_ARCHIVE_TAR},
    {kf_has_libarchive_filter, kf_unpack, KF_ARCHIVE_COMPRESSED},
    {kf_is_cpio, kf_unpack, KF_ARCHIVE_OTHER},
    {kf_is_utf16, kf_read_utf16, KF_ARCHIVE_COMPRESSED},
    {kf_is_unreadable, kf_refuse_unreadable, KF_ARCHIVE_UNREADABLE},
};

const kf_archive_format *kf_archive_format_of(const kf_stream *stream) {
    for (size_t i = 0; i < KF_COUNT(formats); i++)
        if (formats[i].matches(stream))
            return &formats[i];
    return NULL;
}

bool kf_is_archive_or_binary(const kf_stream *stream) {
    const kf_format format = kf_identify(stream->start, stream->start_size);
    return kf_archive_format_of(stream) || (format != KF_FORMAT_UNKNOWN && format != KF_FORMAT_PTX &&
                                            format != KF_FORMAT_COFF && format != KF_FORMAT_INTERMEDIATE);
}
