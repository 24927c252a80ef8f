/* An image as the subject of a diagnosis. */
#ifndef KF_DOCTOR_CONTAINER_H
#define KF_DOCTOR_CONTAINER_H

#include "doctor/examination.h"
#include "image/container.h"

/* Reads the request's image, unless that is done, and gives the environments of each platform in question. */
kf_status kf_locations_in_image(kf_pool *pool, const kf_doctor_request *request, kf_locations *locations,
                                kf_error *error);

/* Of the request's setups at `*places`, which may be NULL for all, keeps those whose machines would get the
 * environment's platform. False when none is left. */
bool kf_narrow_to_platform(const kf_examination *exam, const size_t **places, size_t *count);

/* An environment is often copied from an earlier stage of the build, without the tool that installed it. */
const char *kf_tool_lacked_by_image(const kf_examination *exam, kf_pip_tool tool);

/* What decides whether the container starts, and with which driver. It follows the examination of all its
 * environments, of which `exams[last]` is the last, and does nothing for any other subject. */
void kf_check_container(kf_examination *exams, size_t last);

/* Whether the image's command is a program that can use a GPU, or the Python that has the packages for it. */
void kf_check_entry_point(kf_examination *exams, size_t count);

#endif
