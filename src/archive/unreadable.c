#include "archive/formats.h"

#include "base/array.h"
#include "formats/search.h"

#define MAGIC(literal) literal, sizeof(literal) - 1

enum { UPX_MARK_WITHIN = 1024 };

static const struct {
    size_t offset;
    const char *magic;
    size_t size;
    const char *name;
} formats[] = {
    {0, MAGIC("7z\xbc\xaf\x27\x1c"), "a 7z archive"},
    {0, MAGIC("Rar!\x1a\x07"), "a RAR archive"},
    {0, MAGIC("MSCF\0\0\0\0"), "a Windows cabinet"},
    {0, MAGIC("\x89LZO\0\r\n"), "compressed with lzop"},
    {0, MAGIC("sqsh\0"), "a big-endian squashfs image"},
    {1024, MAGIC("\xe2\xe1\xf5\xe0"), "an EROFS image"},
    {0, MAGIC("\177ELF\2\1\1\0AI\1"), "an AppImage of type 1"},
    {4, MAGIC("\xef\xbe\xad\xdeNullsoftInst"), "an NSIS installer"},
    {0, MAGIC("\xef\xbe\xad\xdeNullsoftInst"),
     "an NSIS installer"}, /* with no flags, which pass for padding */
    {0, MAGIC("zlb\x1a"), "an Inno Setup installer"},
};

static const char *name_of(const kf_stream *stream) {
    for (size_t i = 0; i < KF_COUNT(formats); i++)
        if (kf_stream_starts_with(stream, formats[i].offset, formats[i].magic, formats[i].size))
            return formats[i].name;
    /* A packed ELF file has no sections, and a packed PE file has one named UPX0. CUDA needs 64 bits. */
    const size_t size = KF_MIN(stream->start_size, UPX_MARK_WITHIN);
    const bool is_elf = KF_STARTS_WITH(stream, "\177ELF\2") && kf_stream_starts_with(stream, 60, "\0", 2);
    const bool is_pe =
        KF_STARTS_WITH(stream, "MZ") && KF_SEARCH_TEXT(stream->start, size, "PE\0\0\x64\x86") < size;
    if ((is_elf && KF_SEARCH_TEXT(stream->start, size, "UPX!") < size) ||
        (is_pe && KF_SEARCH_TEXT(stream->start, size, "UPX0\0\0\0") < size))
        return "packed with UPX";
    return NULL;
}

bool kf_is_unreadable(const kf_stream *stream) {
    return name_of(stream);
}

kf_status kf_refuse_unreadable(kf_stream *stream, const kf_member_visitor *visitor, kf_error *error) {
    (void)visitor;
    return KF_FAIL(error, KF_ERROR_UNSUPPORTED, "it is %s, which kernfit does not read; unpack it first",
                   name_of(stream));
}
