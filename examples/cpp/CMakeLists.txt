cmake_minimum_required(VERSION 3.22)
project(write_orders LANGUAGES CXX)

find_package(Headrace 0.1 REQUIRED)

add_executable(write_orders write_orders.cc)
target_link_libraries(write_orders PRIVATE Headrace::headrace)
