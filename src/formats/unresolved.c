#include "formats/image.h"

#include "base/array.h"

#include <string.h>

enum { SYMBOL_SHARED = 0x40, LONGER_THAN_ANY_DEFINED = 32 };

bool kf_driver_defines(const char *name, size_t size) {
    static const char *const names[] = {"vprintf", "malloc", "free", "__assertfail"};
    static const char *const prefixes[] = {".nv.", "__cuda", "__UDT", "__UFT"};
    for (size_t i = 0; i < KF_COUNT(names); i++)
        if (size == strlen(names[i]) && memcmp(name, names[i], size) == 0)
            return true;
    for (size_t i = 0; i < KF_COUNT(prefixes); i++)
        if (size >= strlen(prefixes[i]) && memcmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

kf_status kf_cubin_needs_link(const kf_elf *elf, bool *answer, kf_error *error) {
    *answer = false;
    if (elf->header.type != KF_ET_REL)
        return KF_OK;
    kf_elf_symbols symbols = {0};
    const kf_status status = kf_elf_symbols_open(elf, KF_SHT_SYMTAB, &symbols, error);
    for (size_t i = 0; status == KF_OK && !*answer && i < symbols.count; i++) {
        const kf_elf_symbol symbol = kf_elf_symbol_at(&symbols, i);
        /* Dynamic shared memory is declared extern too. */
        *answer = symbol.section == 0 && symbol.type && !(symbol.other & SYMBOL_SHARED) && symbol.name &&
                  !kf_driver_defines(symbol.name, strnlen(symbol.name, LONGER_THAN_ANY_DEFINED));
    }
    kf_elf_symbols_close(&symbols);
    return status;
}
