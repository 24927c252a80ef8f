/* The version of these headers. kf_version() gives that of the library which is linked. */
#ifndef KERNFIT_VERSION_H
#define KERNFIT_VERSION_H

#define KF_VERSION_MAJOR 0
#define KF_VERSION_MINOR 3
#define KF_VERSION_PATCH 0
#define KF_VERSION_STRING "0.3.0"

/* For #if: version 1.2.3 is 10203. */
#define KF_VERSION_NUMBER (KF_VERSION_MAJOR * 10000 + KF_VERSION_MINOR * 100 + KF_VERSION_PATCH)

#endif
