/* The archive that PyInstaller puts into a program made with --onefile. */
#ifndef KF_ARCHIVE_PYINSTALLER_H
#define KF_ARCHIVE_PYINSTALLER_H

#include "archive/member.h"

/* Finds the archive that ends near the end of `range`. Its size is 0 when there is none. */
kf_status kf_find_pyinstaller(kf_range range, kf_range *archive, kf_error *error);

/* Reads a stream that lies in such a range. */
kf_archive_reader kf_read_pyinstaller;

#endif
