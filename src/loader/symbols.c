#include "loader/symbols.h"

#include "formats/dynamic.h"

#include <string.h>

enum { LOCAL = 0, WEAK = 2, WEAK_VERSION = 2, FIRST_VERSION = 2, VERSION_MASK = 0x7fff };
enum { DEFINITION_SIZE = 20, NEED_SIZE = 16, MOST_VERSIONS = 1024, LONGEST_NAME = 4096 };

typedef struct reader {
    kf_pool *pool;
    kf_symbols *out;
    kf_elf_symbols table;
    kf_import versions[MOST_VERSIONS]; /* by their index in this file */
} reader;

static uint64_t hash_of(const char *text, uint64_t seed) {
    const uint64_t multiplier = 0x9e3779b97f4a7c15U;
    size_t size = strnlen(text, LONGEST_NAME);
    uint64_t hash = (seed + size) * multiplier;
    for (size_t step; size; size -= step, text += step) {
        uint64_t word = 0;
        step = KF_MIN(size, sizeof word);
        if (step == sizeof word)
            memcpy(&word, text, sizeof word);
        else
            memcpy(&word, text, step);
        hash = (hash ^ word) * multiplier;
        hash ^= hash >> 29;
    }
    return hash | 1; /* zero marks an empty slot */
}

static uint64_t *slot_for(const kf_symbols *symbols, uint64_t hash) {
    size_t at = (size_t)((hash >> 1) % symbols->slot_count);
    while (symbols->slots[at] && symbols->slots[at] != hash)
        at = (at + 1) % symbols->slot_count;
    return &symbols->slots[at];
}

static bool has(const kf_symbols *symbols, uint64_t hash) {
    return symbols->slot_count && *slot_for(symbols, hash);
}

/* Each definition is entered under its name, and under its name with its version, which may be empty. */
bool kf_symbols_provide(const kf_symbols *symbols, const kf_import *import) {
    return has(symbols, import->hash) &&
           (!import->version || has(symbols, hash_of(import->version, import->hash)) ||
            has(symbols, hash_of("", import->hash)));
}

size_t kf_symbols_shared(const kf_symbols *left, const kf_symbols *right) {
    size_t count = 0;
    for (size_t i = 0; i < right->slot_count; i++)
        count += right->slots[i] && has(left, right->slots[i]);
    return count;
}

static const char *copy_of(reader *in, const char *name) {
    return name ? kf_pool_copy(in->pool, name, strnlen(name, LONGEST_NAME)) : "";
}

static const char *string_at(reader *in, const uint8_t *field) {
    return copy_of(in, kf_view_string(&in->table.names, kf_u32(field)));
}

static kf_view view_of(const kf_elf *elf, uint32_t type) {
    kf_view view = {0};
    for (size_t i = 0; i < elf->section_count && !view.size; i++)
        if (elf->sections[i].type == type)
            kf_elf_view(elf, &elf->sections[i], &view, NULL);
    return view;
}

/* The entries form a chain, in which each holds the distance to the next. */
static size_t next_entry(const kf_view *view, size_t at, size_t field) {
    const uint32_t distance = kf_u32(view->bytes + at + field);
    return distance ? at + distance : view->size;
}

static void read_defined_versions(reader *in, kf_view view) {
    size_t count = 0;
    for (size_t at = 0; at + DEFINITION_SIZE <= view.size && count++ < MOST_VERSIONS;
         at = next_entry(&view, at, 16)) {
        const size_t index = kf_u16(view.bytes + at + 4);
        const size_t name = at + kf_u32(view.bytes + at + 12);
        if (name + 4 > view.size || index >= MOST_VERSIONS)
            break;
        in->versions[index].version = string_at(in, view.bytes + name);
        KF_APPEND(in->pool, in->out->versions, in->versions[index].version);
    }
    kf_view_close(&view);
}

static void read_needed_versions(reader *in, kf_view view) {
    size_t count = 0;
    for (size_t file = 0; file + NEED_SIZE <= view.size && count++ < MOST_VERSIONS;
         file = next_entry(&view, file, 12)) {
        const char *library = string_at(in, view.bytes + file + 4);
        for (size_t at = next_entry(&view, file, 8); at + NEED_SIZE <= view.size && count++ < MOST_VERSIONS;
             at = next_entry(&view, at, 12)) {
            const kf_import version = {.version = string_at(in, view.bytes + at + 8), .library = library};
            const size_t index = kf_u16(view.bytes + at + 6) & VERSION_MASK;
            if (index < MOST_VERSIONS)
                in->versions[index] = version;
            if (!(kf_u16(view.bytes + at + 4) & WEAK_VERSION))
                KF_APPEND(in->pool, in->out->imports, version);
        }
    }
    kf_view_close(&view);
}

static void read_table(reader *in, kf_view indexes) {
    kf_symbols *out = in->out;
    const size_t slot_count = in->table.count * 3 + 1;
    out->slots = kf_pool_allocate(in->pool, slot_count * sizeof *out->slots);
    out->slot_count = slot_count;
    for (size_t i = 1; i < in->table.count; i++) {
        const kf_elf_symbol symbol = kf_elf_symbol_at(&in->table, i);
        const int binding = in->table.table.bytes[in->table.is_64 ? i * 24 + 4 : i * 16 + 12] >> 4;
        if (!symbol.name || !*symbol.name || binding == LOCAL)
            continue;
        const size_t index = 2 * i + 2 <= indexes.size ? kf_u16(indexes.bytes + 2 * i) & VERSION_MASK : 0;
        kf_import entry =
            index >= FIRST_VERSION && index < MOST_VERSIONS ? in->versions[index] : (kf_import){0};
        entry.hash = hash_of(symbol.name, 0);
        if (symbol.section) {
            const uint64_t with_version = hash_of(entry.version ? entry.version : "", entry.hash);
            *slot_for(out, entry.hash) = entry.hash;
            *slot_for(out, with_version) = with_version;
        } else if (binding != WEAK) {
            entry.name = copy_of(in, symbol.name);
            entry.index = (uint32_t)i;
            KF_APPEND(in->pool, out->imports, entry);
        }
    }
    kf_view_close(&indexes);
}

void kf_symbols_read(kf_pool *pool, kf_range file, kf_symbols *symbols) {
    kf_elf elf;
    reader in = {.pool = pool, .out = symbols};
    if (kf_elf_open(file, &elf, NULL) == KF_OK &&
        kf_elf_symbols_open(&elf, KF_SHT_DYNSYM, &in.table, NULL) == KF_OK && in.table.count) {
        read_defined_versions(&in, view_of(&elf, KF_SHT_GNU_VERDEF));
        read_needed_versions(&in, view_of(&elf, KF_SHT_GNU_VERNEED));
        read_table(&in, view_of(&elf, KF_SHT_GNU_VERSYM));
        symbols->count = in.table.count;
        symbols->is_known = true;
    }
    kf_elf_symbols_close(&in.table);
    kf_elf_close(&elf);
}

void kf_symbols_find_eager(kf_pool *pool, kf_range file, kf_symbols *symbols) {
    enum { RELOCATION_SIZE = 24, SYMBOL_FIELD = 12 };
    symbols->is_eager = kf_pool_allocate(pool, symbols->count + 1);
    kf_elf elf;
    kf_dynamic dynamic = {0};
    kf_view table = {0};
    uint64_t offset;
    if (kf_elf_open_segments(file, &elf, NULL) == KF_OK && kf_dynamic_open(&elf, &dynamic, NULL) == KF_OK &&
        kf_elf_offset_of(&elf, kf_dynamic_find(&dynamic, KF_DT_RELA), &offset))
        kf_view_open(file, offset, kf_dynamic_find(&dynamic, KF_DT_RELASZ), "it", &table, NULL);
    for (size_t at = 0; at + RELOCATION_SIZE <= table.size; at += RELOCATION_SIZE)
        symbols->is_eager[KF_MIN(kf_u32(table.bytes + at + SYMBOL_FIELD), symbols->count)] = true;
    kf_view_close(&table);
    kf_dynamic_close(&dynamic);
    kf_elf_close(&elf);
}
