cmake_minimum_required(VERSION 3.21)
project(first CXX CUDA)

find_package(kernfit 0.3 REQUIRED)
add_executable(first first.cu)
target_link_libraries(first PRIVATE kernfit::static)
