/* What a file's name says. Formats are told by content, and a name only says whether damage is an error. */
#ifndef KF_SUPPORT_NAMES_H
#define KF_SUPPORT_NAMES_H

#include "base/array.h"
#include "base/text.h"

#include <kernfit/status.h>

typedef KF_ARRAY(const char *) kf_words;

/* Inside the command, paths have forward slashes on every system. KF_FOLDER_SEPARATOR is that of lists such
 * as PATH. */
#ifdef _WIN32
#define KF_ON_WINDOWS true
#define KF_FOLDER_SEPARATOR ";"
#define KF_PROGRAM_SUFFIX ".exe"
#define KF_SITE_PACKAGES "Lib/site-packages"
#else
#define KF_ON_WINDOWS false
#define KF_FOLDER_SEPARATOR ":"
#define KF_PROGRAM_SUFFIX ""
#define KF_SITE_PACKAGES "lib/python*/site-packages"
#endif

/* For a path of this system, which on Windows may start with a drive. */
bool kf_is_absolute(const char *path);

/* Removes ".", empty components and each "NAME/..", in place and by the text alone. Gives `path`. */
char *kf_tidy_path(char *path);

/* The last component. */
const char *kf_file_name(const char *path);

enum { KF_LISTED_WORD_SIZE = 64 };

/* Steps through a list of words with spaces between them, which may be NULL. False at its end. */
bool kf_next_listed(const char **list, char word[KF_LISTED_WORD_SIZE]);

bool kf_list_matches(const char *list, const char *name);

/* A member's name without any "/" and "./" before it. */
const char *kf_member_name(const char *stored);

/* Fails for a member's name that is past the limit. */
kf_status kf_require_short_name(const char *name, kf_error *error);

bool kf_is_named_as_binary(const char *path);
bool kf_is_named_as_host_binary(const char *path);
bool kf_is_named_as_package(const char *path);

/* The same without static libraries, whose extensions other data has too. */
bool kf_is_named_as_archive(const char *path);

/* Any of these names, that of a program or an object, or one with no extension. */
bool kf_may_be_code_by_name(const char *path);

/* Whether it is a Python source or a header of an installed package. They are most of an environment's files.
 */
bool kf_is_installed_source(const char *path);

/* Whether it lies in a folder where projects keep files that are broken on purpose. */
bool kf_is_test_data(const char *path);

/* Whether one of `patterns` matches `path` or a folder or archive on the way to it. */
bool kf_path_matches(const kf_words *patterns, const char *path);

#endif
