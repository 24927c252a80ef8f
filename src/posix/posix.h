/* The POSIX calls that the command uses, for Windows. The build includes this file before each of the
 * command's sources. It adds what MinGW-w64 lacks, and replaces the calls that stop at 260 characters.
 * Paths are UTF-8 with forward slashes, and files are binary. */
#ifndef KF_POSIX_POSIX_H
#define KF_POSIX_POSIX_H

#ifdef _WIN32

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#undef PATH_MAX
#define PATH_MAX 4096
#define TEMP_FAILURE_RETRY(call) (call)
#define be32toh __builtin_bswap32
#define be64toh __builtin_bswap64
#define secure_getenv getenv
#define unsetenv(name) _putenv_s(name, "")

/* No descriptor is inherited, and no file blocks on opening. */
#define O_CLOEXEC 0
#define O_NONBLOCK 0
#define O_NOFOLLOW 0 /* only for opening a file in order to lock it */
#define NAME_MAX 255
#define ACCESSPERMS 0777
#undef S_IFLNK
#undef S_ISLNK
#define S_IFLNK 0xA000
#define S_ISLNK(mode) (((mode)&S_IFMT) == S_IFLNK)

#undef stat
#undef fstat
#undef ftruncate
#define stat kf_posix_stat
#define fstat kf_posix_fstat
#define lstat kf_posix_lstat
#define open kf_posix_open
#define fopen kf_posix_fopen
#define access kf_posix_access
#define isatty kf_posix_isatty
#define mkdir kf_posix_mkdir
#define rmdir kf_posix_rmdir
#define unlink kf_posix_unlink
#define rename kf_posix_rename
#define ftruncate kf_posix_ftruncate
#define fsync _commit
#define read kf_posix_read
#define write kf_posix_write

static inline unsigned kf_posix_count(size_t size) {
    return size < INT_MAX ? (unsigned)size : INT_MAX;
}

static inline ssize_t read(int descriptor, void *bytes, size_t size) {
    return _read(descriptor, bytes, kf_posix_count(size));
}

static inline ssize_t write(int descriptor, const void *bytes, size_t size) {
    return _write(descriptor, bytes, kf_posix_count(size));
}

/* The C library's has no file numbers. A junction counts as a link. */
struct stat {
    uint64_t st_dev, st_ino;
    int64_t st_size, st_ctime; /* the time is that of the last write */
    unsigned st_mode, st_nlink;
};

int stat(const char *path, struct stat *about);
int lstat(const char *path, struct stat *about);
int fstat(int descriptor, struct stat *about);
int open(const char *path, int flags, ...); /* O_TEMPORARY removes the file when it is closed */
FILE *fopen(const char *path, const char *mode);
int access(const char *path, int mode);
int isatty(int descriptor);
int mkdir(const char *path, int mode);
int rmdir(const char *path);
int unlink(const char *path);
int rename(const char *from, const char *to);
int link(const char *existing, const char *path);
int ftruncate(int descriptor, int64_t size);
char *realpath(const char *path, char *resolved);
char *mkdtemp(char *pattern);
ssize_t pwrite(int descriptor, const void *bytes, size_t size, int64_t offset);

enum { LOCK_EX = 2, LOCK_NB = 4 };
int flock(int descriptor, int how);

/* These fail, as they do on file systems without holes or shared blocks. */
#undef lseek
#define lseek(descriptor, offset, only_SEEK_HOLE_or_SEEK_DATA) ((void)(descriptor), -1)
#define copy_file_range(...) (-1)

/* A junction leads to a place on this machine, so in a root it leads nowhere. */
#define readlink(path, target, size) ((void)(path), -1)

struct dirent {
    char d_name[3 * 260];
};
typedef struct kf_posix_folder DIR;

DIR *opendir(const char *path);
struct dirent *readdir(DIR *folder);
void rewinddir(DIR *folder);
int closedir(DIR *folder);

char *strndup(const char *text, size_t most);
void *memmem(const void *bytes, size_t size, const void *part, size_t part_size);
void *memrchr(const void *bytes, int byte, size_t size);
char *stpcpy(char *to, const char *text);
int strverscmp(const char *a, const char *b);

/* The whole command has a UTF-8 locale from its start. */
typedef void *locale_t;
#define newlocale(categories, name, base) NULL
static inline locale_t uselocale(locale_t locale) {
    return locale;
}
#define freelocale(locale) (void)(locale)

typedef int cpu_set_t;
#define CPU_COUNT(cores) (*(cores))
int sched_getaffinity(int process, size_t size, cpu_set_t *cores);

/* It only tells /proc and /sys from other folders. */
struct statvfs {
    unsigned long f_blocks, f_files, f_flag;
};
#define statvfs(path, about) (-1)
#define ST_NOEXEC 0

/* Every descriptor is closed when another program starts. */
#define fcntl(descriptor, only_F_DUPFD_CLOEXEC, lowest) dup(descriptor)

/* It searches only the command's own folder. */
enum { RTLD_LAZY };
void *dlopen(const char *name, int flags);
void *dlsym(void *library, const char *name);

#endif

#endif
