/* The least work that finds a library's device code, on one thread: it walks the headers of fatbins, and
 * searches the data sections for more. It checks and judges nothing, and prints the number of images. */
#include <elf.h>
#include <fcntl.h>
#include <immintrin.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { WINDOW = 128 * 1024, VECTOR = 32, MOST_SECTIONS = 256, NAMES_SIZE = 8192 };

typedef struct header {
    uint32_t kind, size; /* of a fatbin: its magic number, and its version and size */
    uint64_t payload;
} header;

static const unsigned char signature[] = {0x50, 0xed, 0x55, 0xba, 1, 0, 0x10, 0};
static unsigned char window[WINDOW + 2 * VECTOR];
static size_t images;

static header header_at(int file, uint64_t at) {
    header found = {0};
    return pread(file, &found, sizeof found, (off_t)at) == sizeof found ? found : (header){0};
}

/* Gives the offset after the fatbin. */
static uint64_t walk_fatbin(int file, uint64_t at) {
    const uint64_t end = at + sizeof(header) + header_at(file, at).payload;
    for (at += sizeof(header); at < end; images++) {
        const header entry = header_at(file, at);
        if (!entry.size)
            break;
        at += entry.size + entry.payload;
    }
    return end;
}

__attribute__((target("avx2"))) static size_t find_signature(size_t from, size_t size) {
    for (size_t at = from; at < size; at += VECTOR) {
        const __m256i first = _mm256_loadu_si256((const __m256i *)(window + at));
        const __m256i fourth = _mm256_loadu_si256((const __m256i *)(window + at + 3));
        unsigned hits = (unsigned)_mm256_movemask_epi8(
            _mm256_and_si256(_mm256_cmpeq_epi8(first, _mm256_set1_epi8((char)signature[0])),
                             _mm256_cmpeq_epi8(fourth, _mm256_set1_epi8((char)signature[3]))));
        for (; hits; hits &= hits - 1)
            if (memcmp(window + at + __builtin_ctz(hits), signature, sizeof signature) == 0)
                return at + (size_t)__builtin_ctz(hits);
    }
    return size;
}

static void search(int file, uint64_t at, uint64_t end) {
    while (at < end) {
        const size_t size = end - at < WINDOW ? end - at : WINDOW;
        if (pread(file, window, size + sizeof signature, (off_t)at) <= 0)
            return;
        uint64_t next = 0;
        for (size_t hit; next < size && (hit = find_signature(next, size)) < size;)
            next = walk_fatbin(file, at + hit) - at;
        at += next > size ? next : size;
    }
}

static void walk(int file, uint64_t at, uint64_t end) {
    while (at < end) {
        const header found = header_at(file, at);
        at = memcmp(&found, signature, sizeof signature) == 0 ? walk_fatbin(file, at) : at + 8;
    }
}

int main(int argc, char **argv) {
    static Elf64_Shdr sections[MOST_SECTIONS];
    static char names[NAMES_SIZE];
    Elf64_Ehdr elf;
    const int file = argc == 2 ? open(argv[1], O_RDONLY) : -1;
    if (file < 0 || pread(file, &elf, sizeof elf, 0) != sizeof elf || elf.e_shnum > MOST_SECTIONS ||
        pread(file, sections, sizeof sections, (off_t)elf.e_shoff) <= 0 ||
        pread(file, names, sizeof names - 1, (off_t)sections[elf.e_shstrndx].sh_offset) <= 0)
        return 2;
    for (const Elf64_Shdr *each = sections; each < sections + elf.e_shnum; each++) {
        const char *name = names + each->sh_name;
        if (strcmp(name, ".nv_fatbin") == 0 || strcmp(name, "__nv_relfatbin") == 0)
            walk(file, each->sh_offset, each->sh_offset + each->sh_size);
        else if (each->sh_type == SHT_PROGBITS &&
                 (each->sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC &&
                 strncmp(name, ".eh_frame", 9) != 0 && strcmp(name, ".gcc_except_table") != 0)
            search(file, each->sh_offset, each->sh_offset + each->sh_size);
    }
    printf("%zu\n", images);
    return 0;
}
