#include "rewrite/repair/compilation.h"

#include "rewrite/containers/modules.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_OPTIONS = 4096 };

/* Without their dashes. ptxas has other options that read and write files. */
static const char code_options[] =
    " O opt-level Ofc Ofast-compile allow-expensive-optimizations c compile-only dlcm def-load-cache dscm"
    " def-store-cache flcm force-load-cache fscm force-store-cache g device-debug lineinfo generate-line-info"
    " func-maxrregcount device-function-maxrregcount device-stack-protector disable-optimizer-consts"
    " disable-optimizer-constants no-bb-merge dont-merge-basicblocks ewp extensible-whole-program fmad "
    "maxntid"
    " maxrregcount minnctapersm opt-fp-atomics optimize-float-atomics override-directive-values pic"
    " position-independent-code preserve-relocs regUsageLevel register-usage-level ret-end return-at-end "
    "sanitize"
    " sp-bounds-check split-compile suppress-debug-info legacy-bar-warp-wide-behavior "
    "make-errors-visible-at-exit"
    " g-tmem-access-check g-tensor-memory-access-check gno-tmem-access-check gno-tensor-memory-access-check"
    " astoolspatch compile-as-tools-patch annotate compiler-annotations ";

static bool affects_code(kf_pool *pool, const char *name) {
    const size_t size = name[0] == 'O' && isdigit((unsigned char)name[1]) ? 1 : strcspn(name, "=");
    return strstr(code_options, kf_compose(pool, " %.*s ", (int)size, name));
}

/* These are left out. A warning that did not stop the build for its own GPUs must not stop this one. */
static bool affects_messages(const char *name) {
    return strcmp(name, "v") == 0 || strcmp(name, "w") == 0 || strcmp(name, "verbose") == 0 ||
           strcmp(name, "Werror") == 0 || strstr(name, "warn") || strstr(name, "advisory");
}

static kf_status add_words(kf_pool *pool, const char *text, kf_words *arguments, kf_error *error) {
    bool takes_value = false;
    for (size_t size; *(text += strspn(text, " \t\n")); text += size) {
        size = strcspn(text, " \t\n");
        const char *word = kf_pool_copy(pool, text, size);
        const char *name = word + strspn(word, "-");
        const bool is_option = name != word;
        const bool is_plain =
            !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-=,_")];
        if (is_plain && (is_option ? affects_code(pool, name) : takes_value))
            KF_APPEND(pool, *arguments, word);
        else if (!is_option || !affects_messages(name))
            return KF_REFUSE(
                error, "its PTX asks for the ptxas option '%.60s', which is not known to be harmless", word);
        takes_value = is_option && !strchr(word, '=');
    }
    return KF_OK;
}

kf_status kf_add_stored_options(kf_pool *pool, kf_range header, kf_words *arguments, kf_error *error) {
    uint8_t place[8];
    KF_TRY(kf_read(header, KF_ENTRY_DESCRIPTOR, place, 4, "a fatbin entry", error));
    if (!kf_u32(place))
        return KF_OK;
    KF_TRY(kf_read(header, kf_u32(place), place, sizeof place, "the options of a PTX entry", error));
    char text[LONGEST_OPTIONS + 1] = {0};
    if (kf_u32(place + 4) > LONGEST_OPTIONS)
        return KF_REFUSE(error, "its PTX asks for more than %d bytes of ptxas options", LONGEST_OPTIONS);
    if (kf_u32(place + 4))
        KF_TRY(kf_read(header, kf_u32(place), text, kf_u32(place + 4), "the options of a PTX entry", error));
    return add_words(pool, text, arguments, error);
}
