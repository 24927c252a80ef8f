#ifndef KF_FLEET_INSTANCE_TYPES_H
#define KF_FLEET_INSTANCE_TYPES_H

/* The name of the GPU in one of AWS's or Azure's types of machine, such as g5.xlarge or Standard_NC6s_v3.
 * NULL when it has none, or is not known. */
const char *kf_gpu_of_instance_type(const char *type);

#endif
