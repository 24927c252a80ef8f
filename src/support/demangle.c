/* A mangled name can refer to its own parts, so 300 bytes can stand for terabytes, and __cxa_demangle would
 * spell them out. libiberty's demangler hands its output to a callback and allocates nothing, so the callback
 * can leave it once the output is too long. */
#include "support/demangle.h"

#include "base/array.h"
#include "base/error.h"
#include "base/limits.h"
#include "support/memory.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

typedef enum outcome { SPELLED, NOT_MANGLED, TOO_LONG } outcome;

typedef struct spelling {
    char *text; /* NULL: only count */
    size_t size, limit;
    jmp_buf way_out;
} spelling;

static _Thread_local bool took_too_long;

static void take_piece(const char *piece, size_t size, void *context) {
    spelling *out = context;
    if (size > out->limit - out->size)
        longjmp(out->way_out, 1);
    if (out->text)
        memcpy(out->text + out->size, piece, size);
    out->size += size;
}

static outcome spell(const char *name, spelling *out) {
    if (setjmp(out->way_out))
        return TOO_LONG;
    return cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_TYPES, take_piece, out) ? SPELLED
                                                                                       : NOT_MANGLED;
}

/* At each pack expansion the demangler searches the whole expanded type and prints nothing meanwhile. To
 * measure that work, each such code is replaced by one of the same length and grammar that prints its type.
 */
static outcome measure_pack_searches(const char *name) {
    static const char replacements[][2][3] = {{"Dp", "rV"}, {"sp", "ps"}, {"sZ", "sz"}, {"sP", "il"}};
    char without_packs[KF_MAX_MANGLED_NAME + 1];
    memcpy(without_packs, name, strlen(name) + 1);
    size_t searches = 0;
    for (size_t i = 0; i < KF_COUNT(replacements); i++)
        for (char *at = without_packs; (at = strstr(at, replacements[i][0])); at += 2) {
            memcpy(at, replacements[i][1], 2);
            searches++;
        }
    return searches ? spell(without_packs, &(spelling){.limit = KF_MAX_DEMANGLE_WORK / searches}) : SPELLED;
}

char *kf_demangle(const char *name) {
    if (took_too_long || strncmp(name, "_Z", 2) != 0 ||
        strnlen(name, KF_MAX_MANGLED_NAME + 1) > KF_MAX_MANGLED_NAME)
        return NULL;
    const outcome measured = measure_pack_searches(name);
    took_too_long = measured == TOO_LONG;
    char text[KF_MAX_READABLE_NAME];
    spelling out = {.text = text, .limit = sizeof text};
    if (measured != SPELLED || spell(name, &out) != SPELLED)
        return NULL;
    return kf_allocated(strndup(text, out.size));
}

kf_status kf_demangle_status(kf_error *error) {
    if (!took_too_long)
        return KF_OK;
    took_too_long = false;
    return KF_FAIL(error, KF_ERROR_LIMIT, "a kernel's name is past the limit on the time to demangle it");
}
