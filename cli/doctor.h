#ifndef KF_CLI_DOCTOR_H
#define KF_CLI_DOCTOR_H

int run_doctor(int argc, char **argv);

#endif
