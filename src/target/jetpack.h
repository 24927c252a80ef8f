/* A Jetson's driver comes with JetPack, whose Linux is called L4T, and has numbers of its own. */
#ifndef KF_TARGET_JETPACK_H
#define KF_TARGET_JETPACK_H

#include "base/words.h"

typedef struct kf_jetpack {
    int version; /* 601 is JetPack 6.1 */
    int l4t;     /* 3604 is L4T R36.4 */
    int cuda;    /* that its driver supports */
} kf_jetpack;

/* For printf, with a version of JetPack. */
#define KF_JETPACK_PARTS(version) (version) / 100, (version) % 100

/* The CUDA version of a release; 0 when it is outside the table. */
int kf_cuda_of_jetpack(const kf_dotted *version);
int kf_cuda_of_l4t(const kf_dotted *version);

/* The CUDA version of a driver number that only Jetsons have, such as 540.4.0; 0 for any other. */
int kf_cuda_of_jetson_driver(const kf_dotted *version);

/* The first JetPack for this capability whose driver supports `cuda`; NULL when there is none. */
const kf_jetpack *kf_first_jetpack(int capability, int cuda);

/* The last JetPack that a module with this capability got; NULL while it still gets new ones. */
const kf_jetpack *kf_last_jetpack(int capability);

#endif
